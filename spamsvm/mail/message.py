"""A message before and after parsing."""

import re
from typing import NamedTuple

from spamsvm.mail.headers import decode_field, raw_fields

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
    body: str
    headers: bytes  # unfolded, but not decoded
    attachments: list[str]  # the type and file name of each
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
        return decode_field(raw_fields(self.headers, f"\n{name}:".encode())[0])

    def identity(self) -> int:
        """64 bits that name this message wherever it is stored, whatever delivery added.

        The content is part of it, so that a forged Message-ID inherits nobody's lesson.
        """
        import hashlib  # slow to import, and most scoring needs no identity

        fields = [self.header("message-id"), self.sender, self.untagged_subject, self.body]
        text = "\0".join(fields + self.attachments).encode(errors="replace")
        digest = hashlib.sha256(text.translate(None, b" \t\r\n")).digest()
        return int.from_bytes(digest[:8], "little", signed=True)
