"""Bytes to text, when the sender's charset label may be false."""

import codecs

import webencodings

# These can be valid UTF-8 by accident, so for them the label is believed. The web has dropped
# the first three, which mail still uses.
_BELIEVED = {"utf-7": "utf-7", "iso-2022-kr": "iso2022_kr", "hz-gb-2312": "hz"}
_BELIEVED |= dict.fromkeys(("iso-2022-jp", "csiso2022jp", "iso-2022-jp-2"), "iso2022_jp_ext")
_WEB_NAMES = {"cp949": "euc-kr", "cp932": "shift_jis", "cp936": "gbk", "cp950": "big5"}


def decode_text(data: bytes, label: str = "") -> str:
    """Trust a byte order mark, then valid UTF-8, then the label, then Windows-1252."""
    label = label.lower()
    if label in _BELIEVED and data.isascii():
        return data.decode(_BELIEVED[label], "replace")
    if label.startswith("utf-16") and b"\0" in data:
        return str(webencodings.decode(data, webencodings.lookup(label) or "utf-16le")[0])
    try:
        return data.removeprefix(codecs.BOM_UTF8).decode()
    except UnicodeDecodeError:
        return str(webencodings.decode(data, _likely_encoding(data, label))[0])


def _likely_encoding(data: bytes, label: str) -> str:
    """The encoding of bytes that are not valid UTF-8."""
    labelled = webencodings.lookup(_WEB_NAMES.get(label, label))
    if labelled and not labelled.name.startswith(("utf-", "replacement", "windows-1252")):
        return str(labelled.name)
    # UTF-8 with a few stray bytes, such as a list's footer, is still UTF-8.
    text = data.decode(errors="replace")
    broken = text.count("\ufffd")
    sound = len(text) - len(text.encode("ascii", "ignore")) - broken
    return "utf-8" if sound > broken else "windows-1252"
