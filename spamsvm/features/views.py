"""The views that make up the full features. Stored models depend on every value here.

`python -m benchmarks.folds` repeats the measurements, which use training mail only.
"""

import string
from collections.abc import Callable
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
_GOLDEN_RATIO = 0x9E3779B97F4A7C15  # Knuth's multiplier, which spreads a key over the high bits


class View(NamedTuple):
    name: str
    text: Callable[[Evidence], str]
    bits: int  # the view has 2**bits columns; 22 bits measured no better than 18
    weight: float  # its length in the scaled vector
    gram: int = 0  # bytes per n-gram, at most 8; 0 for stems
    folding: bytes | None = None  # a table that makes bytes alike

    def padded(self, text: str) -> bytes:
        """Zeros in front keep n-grams from reaching out of one message into the next."""
        return bytes(self.gram - 1) + text.encode(errors="replace") if text else b""

    def hash_grams(self, padded: bytes) -> Array:
        """The column of the n-gram that starts at each byte."""
        data = padded.translate(self.folding) + bytes(8)
        size = 4 if self.gram <= 4 else 8
        grams: Array = np.ndarray(len(padded), f"<u{size}", data, strides=(1,))
        # Shifting the multiplier drops the bytes past the n-gram in the same pass.
        multiplier = ((_GOLDEN_RATIO >> 64 - 8 * size) | 1) << 8 * (size - self.gram)
        hashes = grams * grams.dtype.type(multiplier % (1 << 8 * size))
        hashes >>= 8 * size - self.bits
        return np.asarray(hashes, np.uint32)


VIEWS = (
    View("words", lambda evidence: excerpt(evidence.text, 12_000), 18, 1.0),
    # 8 bytes beat 4 and 6, and whole header words; the digits are mostly queue numbers.
    View("headers", lambda evidence: evidence.headers, 18, 1.0, 8, _NO_NUMBERS),
    # 3 bytes beat 4 and 5. Reading 4,000 characters gained nothing and 1,000 lost.
    View("spelling", lambda evidence: excerpt(evidence.text, 2000), 17, 1.0, 3, _NO_CASE),
    View("subject", lambda evidence: evidence.subject, 16, 0.6, 4),
    # Capitals, digits and punctuation: what short texts have instead of headers.
    View("shape", lambda evidence: excerpt(evidence.text, 2000), 16, 0.4, 6, _SHAPE),
)
WORDS = VIEWS[0]
