"""Text to lower-case words, with links, addresses, numbers and dollars named."""

import re
import string
import unicodedata

# Characters with no width, and the strokes that underline or cross out a letter.
_INVISIBLE = re.compile(
    "[\u00ad\u0332-\u0338\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e"
    "\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
)
# Small capitals and white-on-black letters, which Unicode's own normal forms leave alone.
_FANCY = dict(zip("ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘꞯʀꜱᴛᴜᴠᴡʏᴢ", "abcdefghijklmnopqrstuvwyz", strict=True)) | {
    chr(first + at): letter
    for first in (0x1F150, 0x1F170)
    for at, letter in enumerate(string.ascii_uppercase)
}
_ASCII = bytes(range(128))
_COLOUR_CODE = re.compile("\x1b\\[[0-9;]*m")
# Each pattern starts with fixed text, which the `re` module finds far faster than a choice.
_URLS = [re.compile(start + rb"[!-~]*") for start in (rb"https?://", rb"ftp://", rb"www\.(?=\w)")]
_DOMAIN = re.compile(rb"@(?<=\w@)[\w-]+(?:\.[\w-]+)*")
_LOCAL_PART = (string.ascii_lowercase + string.digits + "._+%-").encode()
_DIGITS = re.compile(r"\d+")
_DOLLARS = re.compile(rb"\$\$*")
_SEPARATORS = bytes(code for code in range(128) if not chr(code).isalnum())
_TO_CHUNKS = bytes.maketrans(_SEPARATORS + b"123456789", b" " * len(_SEPARATORS) + b"0" * 9)
# Thai, Lao, Myanmar, Khmer, kana and Han are written without spaces. Compiled on first use.
_UNSPACED = (
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff"
    "\u3400-\u9fff\U00020000-\U000323af]+"
)


class _WordCharacters(dict[int, str]):
    """A `str.translate` table. The `re` module would split Hindi and Thai at every vowel sign."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        self[code] = character if unicodedata.category(character)[0] in "LM" else " "
        return self[code]


_WORD_CHARACTERS = _WordCharacters()


def unstyle(text: str) -> str:
    """Drop invisible characters and turn styled letters into plain ones."""
    if "\x1b" in text:
        text = _COLOUR_CODE.sub("", text)
    text = text.replace("\xa0", " ")  # often the only character beyond ASCII
    if text.isascii():
        return text
    beyond_ascii = text.encode(errors="replace").translate(None, _ASCII).decode()
    if _INVISIBLE.search(beyond_ascii):  # far less to search than the whole text
        text = _INVISIBLE.sub("", text)
    if not _FANCY.keys().isdisjoint(beyond_ascii):
        text = text.translate(str.maketrans(_FANCY))
    # In pieces, because normalising is quadratic in a run of combining marks.
    return "".join(
        [unicodedata.normalize("NFKC", text[at : at + 1000]) for at in range(0, len(text), 1000)]
    )


def chunks_of(unstyled: str) -> list[bytes]:
    """The cheap first step, on the whole text. Chunks repeat, so the second is worth memoising."""
    data = unstyled.lower().encode(errors="replace")
    for url in _URLS:
        data = url.sub(b" httpaddr ", data)
    if b"@" in data:
        *before_domains, rest = _DOMAIN.split(data)
        data = b" emailaddr ".join([*(text.rstrip(_LOCAL_PART) for text in before_domains), rest])
    if b"$" in data:
        data = _DOLLARS.sub(b"dollar", data)
    return data.translate(_TO_CHUNKS).split()


def words_of(chunk: bytes) -> list[str]:
    """The second step: one word, unless the chunk holds characters from beyond ASCII."""
    if chunk.isalpha():
        return [chunk.decode()]
    text = _DIGITS.sub("number", chunk.decode())
    if text.isascii():
        return [text]
    return re.sub(_UNSPACED, _pairs, text.translate(_WORD_CHARACTERS)).split()


def _pairs(run: re.Match[str]) -> str:
    """Overlapping pairs of characters stand in for words, which only a dictionary could find."""
    text = run[0]
    return " " + " ".join(text[at : at + 2] for at in range(max(len(text) - 1, 1))) + " "
