"""Text to tokens: normalised words, less the stop words, stemmed."""

import functools
import itertools
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from spamsvm.files import BUNDLED
from spamsvm.text import stemmers
from spamsvm.text.normalise import chunks_of, unstyle, words_of

_Value = TypeVar("_Value")
_LONGEST_WORD = 100  # longer runs of letters are encoded data, not words


class Recipe(NamedTuple):
    """How text becomes features. Without a vocabulary, that means the full features."""

    stemmer: str = stemmers.DEFAULT
    stop_words: tuple[str, ...] = ()
    vocabulary: tuple[str, ...] | None = None

    @staticmethod
    def from_plain(fields: dict[str, Any]) -> "Recipe":
        """The reverse of `_asdict` after a trip through JSON."""
        vocabulary = fields["vocabulary"] and tuple(fields["vocabulary"])
        return Recipe(fields["stemmer"], tuple(fields["stop_words"]), vocabulary)


class ChunkMemo(dict[bytes, _Value]):
    """Remembers a function of chunks of text, in bounded memory."""

    def __init__(self, function: Callable[[bytes], _Value]) -> None:
        self._function = function

    def __missing__(self, chunk: bytes) -> _Value:
        value = self._function(chunk)
        if len(chunk) <= _LONGEST_WORD:
            if len(self) >= 100_000:
                self.clear()
            self[chunk] = value
        return value


class Tokenizer:
    def __init__(self, recipe: Recipe) -> None:
        self._stem = stemmers.load_stemmer(recipe.stemmer)
        self._stop_words = frozenset(recipe.stop_words)
        self._memo = ChunkMemo(self.tokens_of_chunk)

    def __call__(self, text: str) -> list[str]:
        chunks = chunks_of(unstyle(text))
        return list(itertools.chain.from_iterable(map(self._memo.__getitem__, chunks)))

    def tokens_of_chunk(self, chunk: bytes) -> list[str]:
        return [
            self._stem(word)
            for word in words_of(chunk)
            if word not in self._stop_words and len(word) <= _LONGEST_WORD
        ]


@functools.cache
def bundled_stop_words() -> tuple[str, ...]:
    return tuple((BUNDLED / "stopwords.txt").read_text(encoding="utf-8").split())
