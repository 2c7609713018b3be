"""The views that make up the full features. Stored models depend on every value here.

`python -m benchmarks.folds` measures a change to them on training mail only.
"""

import string
from typing import NamedTuple

import numpy as np

from spamsvm.features.evidence import Evidence, excerpt
from spamsvm.rows import Array

_UPPER, _LOWER, _DIGITS = (
    text.encode() for text in (string.ascii_uppercase, string.ascii_lowercase, string.digits)
)
_NO_CASE = bytes.maketrans(_UPPER, _LOWER)
_NO_NUMBERS = bytes.maketrans(_DIGITS, b"0" * 10)
_SHAPE = bytes.maketrans(_UPPER + _LOWER + _DIGITS, b"A" * 26 + b"a" * 26 + b"0" * 10)
_BREAKS = bytes(set(range(128)) - set(_UPPER + _LOWER + _DIGITS + b"$"))
_WORDS = bytes.maketrans(_UPPER + _DIGITS + _BREAKS, _LOWER + b"0" * 10 + bytes(len(_BREAKS)))
_GOLDEN_RATIO = 0x9E3779B97F4A7C15  # Knuth's multiplier, which spreads a key over the high bits


class View(NamedTuple):
    name: str
    source: str  # a field of the evidence
    reach: int  # how many bytes of it are read
    bits: int  # the view has 2**bits columns; 22 bits measured no better than 18
    weight: float  # its length in the scaled vector
    size: int  # bytes per feature, at most 8
    folding: bytes | None = None  # a table that makes bytes alike
    by_word: bool = False  # a feature starts at each word rather than at each byte

    def texts(self, evidence: Evidence) -> list[bytes]:
        return [excerpt(text, self.reach) for text in getattr(evidence, self.source)]

    def features(self, texts: list[bytes]) -> tuple[Array, Array, Array | None]:
        """Each feature's column, how many each text has, and for words where each one starts."""
        # Zeros in front of each text keep features from reaching out of one into the next.
        padding = bytes(self.size - 1)
        data = padding.join([b"", *filter(None, texts), bytes(8)]).translate(self.folding)
        lengths = np.array([len(text) and len(text) + len(padding) for text in texts], int)
        width = 4 if self.size <= 4 else 8
        keys: Array = np.ndarray(int(lengths.sum()), f"<u{width}", data, strides=(1,))
        multiplier = (_GOLDEN_RATIO >> 64 - 8 * width) | 1
        starts = None
        if self.by_word:
            is_letter = np.frombuffer(data, np.uint8) != 0
            starts, ends = (np.flatnonzero(is_letter[1:] != is_letter[:-1]) + 1).reshape(-1, 2).T
            unused = 8 * (width - np.minimum(ends - starts, self.size))
            hashes = (keys[starts] << unused.astype(keys.dtype)) * keys.dtype.type(multiplier)
            lengths = np.diff(starts.searchsorted(lengths.cumsum()), prepend=0)
        else:
            # Shifting the multiplier drops the bytes past the n-gram in the same pass.
            multiplier <<= 8 * (width - self.size)
            hashes = keys * keys.dtype.type(multiplier % (1 << 8 * width))
        hashes >>= 8 * width - self.bits
        return hashes, lengths, starts


VIEWS = (
    # A word's first bytes serve as its stem, in any language. Snowball's stems ranked about the
    # same and took a fifth of the time of scoring.
    View("words", "texts", 12_000, 18, 1.0, 6, _WORDS, by_word=True),
    # 8 bytes beat 4 and 6, and whole header words; the digits are mostly queue numbers.
    View("headers", "headers", 4000, 18, 1.0, 8, _NO_NUMBERS),
    # 3 bytes beat 4 and 5. Reading 4,000 bytes gained nothing and 1,000 lost.
    View("spelling", "texts", 2000, 17, 1.0, 3, _NO_CASE),
    View("subject", "subjects", 400, 16, 0.6, 4),
    # Capitals, digits and punctuation: what short texts have instead of headers.
    View("shape", "texts", 2000, 16, 0.4, 6, _SHAPE),
)
WORDS = VIEWS[0]


def words_in(text: bytes) -> list[bytes]:
    """The words of a text as the first view sees them, before they are cut short."""
    return text.translate(_WORDS).replace(b"\0", b" ").split()
