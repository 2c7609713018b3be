"""Messages to binary rows, a whole batch at a time so that NumPy does the looping."""

import functools
import itertools
import sys
import zlib
from collections.abc import Sequence

import numpy as np

from spamsvm.errors import SpamsvmError
from spamsvm.features.evidence import Evidence, evidence_of
from spamsvm.features.views import VIEWS, WORDS, View
from spamsvm.mail.message import Message
from spamsvm.rows import Array, BinaryRows
from spamsvm.text.normalise import chunks_of
from spamsvm.text.tokens import ChunkMemo, Recipe, Tokenizer

_COLUMN_BITS = 25  # a sort key is 32 bits: the row above, the column below
_BLOCK = 64
_VOCABULARY_VIEW = View("words", lambda evidence: evidence.text, 0, 1.0)


class Featurizer:
    def __init__(self, recipe: Recipe) -> None:
        self.tokenizer = Tokenizer(recipe)
        self._chunk_columns = ChunkMemo(self._pack_columns)
        self._indices: dict[str, int] | None = None
        self.views: tuple[View, ...] = VIEWS
        widths = [1 << view.bits for view in VIEWS]
        if recipe.vocabulary is not None:
            self._indices = {stem: index for index, stem in enumerate(recipe.vocabulary)}
            self.views, widths = (_VOCABULARY_VIEW,), [len(recipe.vocabulary)]
        self.edges = (0, *itertools.accumulate(widths))
        if self.edges[-1] >= 1 << _COLUMN_BITS:
            raise SpamsvmError("the vocabulary has over 33 million entries; use a smaller one")

    def __call__(self, messages: Sequence[Message]) -> BinaryRows:
        evidence = [evidence_of(message) for message in messages]
        starts = range(0, max(len(evidence), 1), _BLOCK)
        return BinaryRows.stack([self._rows(evidence[at : at + _BLOCK]) for at in starts])

    def column_of(self, stem: str) -> int | None:
        if self._indices is None:
            return zlib.crc32(stem.encode()) >> 32 - WORDS.bits
        return self._indices.get(stem)

    def occurrences(self, view: View, texts: Sequence[str]) -> tuple[Array, list[int]]:
        """Each stem's or n-gram's column within the view, in order, and how many each text has."""
        if view.gram:
            pieces = [view.padded(text) for text in texts]
            return view.hash_grams(b"".join(pieces)), [len(piece) for piece in pieces]
        look_up = self._chunk_columns.__getitem__
        pieces = [b"".join(map(look_up, chunks_of(text))) for text in texts]
        return np.frombuffer(b"".join(pieces), np.uint32), [len(piece) // 4 for piece in pieces]

    def _rows(self, evidence: Sequence[Evidence]) -> BinaryRows:
        row_keys = np.arange(len(evidence), dtype=np.uint32) << _COLUMN_BITS
        by_view = []
        for view, edge in zip(self.views, self.edges, strict=False):
            columns, lengths = self.occurrences(view, [view.text(one) for one in evidence])
            view_keys = (row_keys + edge).repeat(lengths)
            view_keys += columns
            by_view.append(view_keys)
        keys = np.concatenate(by_view)
        keys.sort()
        is_first = np.ones(len(keys), bool)
        np.not_equal(keys[1:], keys[:-1], out=is_first[1:])
        keys = keys.compress(is_first)
        bounds = keys.searchsorted(row_keys[:, None] + np.array(self.edges, np.uint32))
        keys &= (1 << _COLUMN_BITS) - 1
        return BinaryRows(self.edges, np.diff(bounds), keys.view(np.int32))

    def _pack_columns(self, chunk: bytes) -> bytes:
        packed = bytearray()
        for stem in self.tokenizer.tokens_of_chunk(chunk):
            column = self.column_of(stem)
            if column is not None:
                packed += column.to_bytes(4, sys.byteorder)
        return bytes(packed)


@functools.lru_cache(maxsize=4)
def featurizer_for(recipe: Recipe) -> Featurizer:
    """One per process and recipe, so that its memo stays warm from batch to batch."""
    return Featurizer(recipe)
