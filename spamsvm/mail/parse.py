"""Bytes to a `Message`."""

import codecs
import re

from spamsvm.charsets import decode_text
from spamsvm.errors import MessageError
from spamsvm.mail import limits
from spamsvm.mail.headers import decode_subject, split_headers
from spamsvm.mail.html import read_html
from spamsvm.mail.mbox import ENVELOPE
from spamsvm.mail.message import Message
from spamsvm.mail.mime import Part, read_mime

_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_LEAD_IN = re.compile(rb"\s*+(?:>?%s)*+" % ENVELOPE)
_QUOTED_FROM = re.compile(rb"\n>++From ")
_META_CHARSET = re.compile(rb"<meta[^<>]+charset=[\"']?([\w-]+)", re.I)
_MARKUP = re.compile(r"<(?:html|body|/(?:a|p|b|div|font|td)>|br\s?/?>)", re.I)


def parse(data: bytes | str) -> Message:
    """Read a message or a plain text; a `str` is all body. Raises `MessageError` past a limit."""
    if isinstance(data, str):
        data = b"\n" + data.encode(errors="replace")
        return _assemble(b"", data, may_unwrap=False)
    if len(data) > limits.MESSAGE_BYTES:
        raise MessageError(f"it is larger than the limit of {limits.MESSAGE_BYTES >> 20} MiB")
    return _assemble(*split_headers(_as_sent(data)), may_unwrap=True)


def _as_sent(data: bytes) -> bytes:
    """Undo what editors and mail stores do, so that every copy of a message reads the same."""
    if data.startswith(_BYTE_ORDER_MARKS):
        data = decode_text(data).encode()
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if b">From " in data:
        # Whether an mbox added a ">" cannot be known, so none of them counts.
        data = _QUOTED_FROM.sub(b"\nFrom ", data)
    if lead_in := _LEAD_IN.match(data):
        data = data[lead_in.end() :]
    return data if data.endswith(b"\n") else data + b"\n"


def _assemble(block: bytes, body: bytes, may_unwrap: bool) -> Message:
    headers, parts = read_mime(block, body)
    subject = headers.get("subject", ("",))[0]
    if not subject.isascii() or "=?" in subject:
        subject = decode_subject(block, next((part.charset for part in parts if part.charset), ""))
    texts: list[str] = []
    links: list[str] = []
    original = None
    bytes_left, tags_left = limits.TEXT_BYTES, limits.HTML_TAGS
    # HTML goes first: it is the alternative that mail programs show.
    for part in sorted(parts, key=lambda part: part.media_type != "text/html"):
        if part.content is None:
            continue
        content = part.content[:bytes_left]
        bytes_left -= len(content)
        if part.is_wrapped_original and may_unwrap and original is None:
            original = _assemble(*split_headers(_as_sent(part.content)), may_unwrap=False)
            texts += [original.subject, original.body]
            links += original.links
            continue
        text = decode_text(content, part.charset or _declared_in_markup(part))
        if part.media_type == "text/html" or ("content-type" not in headers and _is_markup(text)):
            tags = text.count("<")
            tags_left -= tags
            if tags_left < 0:
                raise MessageError(f"it has more HTML tags than the limit of {limits.HTML_TAGS:,}")
            text, targets = read_html(text, tags)
            links += targets
        texts.append(text)
    return Message(
        " ".join(subject.split()),
        " ".join(" ".join(texts).split()),
        headers,
        links,
        [_kind(part) for part in parts],
        original,
    )


def _is_markup(text: str) -> bool:
    """For text with no declared type, as the course's samples and saved web mail are."""
    return _MARKUP.search(text) is not None


def _declared_in_markup(part: Part) -> str:
    found = part.media_type == "text/html" and _META_CHARSET.search(part.content or b"", 0, 2048)
    return found[1].decode() if found else ""


def _kind(part: Part) -> str:
    _, dot, extension = part.filename.rpartition(".")
    return f"{part.media_type} .{extension[:10].lower()}" if dot else part.media_type
