"""A message before and after parsing."""

import hashlib
import re
from typing import NamedTuple

HAM, SPAM = 0, 1

# Sites choose their own tag, and it survives after "Re:" in replies.
_SUBJECT_TAG = re.compile(
    r"""(?:\*{1,9}|[\[{(<]{1,3}|\+{2,9}|={2,9}|\#{2,9})\ ?
        (?:(?:possible|probable|probably|suspected|likely|maybe|definitely)[ -])?
        (?:spam|junk)(?![a-z])[\d\ .,:/=?!%()*+-]{0,24}?
        (?:\*{1,9}(?!\*)|[\]})>]{1,3}|\+{2,9}|={2,9}|\#{2,9}):?
      | ^spam:""",
    re.IGNORECASE | re.VERBOSE,
)


class RawMessage(NamedTuple):
    """A message as its store holds it. A `str` is a table cell: all body, never headers."""

    source: str
    data: bytes | str
    label: int | None = None


class Message(NamedTuple):
    """What a reader would see of a message, and the evidence around it."""

    subject: str
    body: str  # white space is collapsed, so line ends and wrapping do not matter
    headers: dict[str, list[str]]  # by lower-case name
    links: list[str]  # targets of HTML links and images
    parts: list[str]  # content type of each part, with an attachment's file extension
    original: "Message | None" = None  # the mail inside SpamAssassin's wrapper

    @property
    def sender(self) -> str:
        return self.header("from")

    @property
    def untagged_subject(self) -> str:
        """The subject without another filter's verdict."""
        lowered = self.subject.lower()
        if "spam" not in lowered and "junk" not in lowered:
            return self.subject
        return " ".join(_SUBJECT_TAG.sub(" ", self.subject).split())

    def header(self, name: str) -> str:
        values = self.headers.get(name)
        return values[0].strip() if values else ""

    def identity(self) -> int:
        """64 bits that name this message wherever it is stored, whatever delivery added.

        The content is part of it, so that a forged Message-ID inherits nobody's lesson.
        """
        fields = [self.header("message-id"), self.sender, self.untagged_subject, self.body]
        text = "\0".join(fields + self.links + self.parts)
        digest = hashlib.sha256(text.encode(errors="replace")).digest()
        return int.from_bytes(digest[:8], "little", signed=True)
