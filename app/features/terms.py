"""Texts in any script to counts of words and of character n-grams."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from app.features.arrays import Sparse

MAX_CHARACTERS = 20_000
"""How much of a text is read. Its topic is plain by then, and a huge cell costs no more."""

# Thai, Lao, Tibetan, Burmese, Khmer, kana and Han, which put no space between words.
_UNSPACED = (
    "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff"
)
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
_TOKEN = re.compile(f"[{_UNSPACED}]+|[^ {_UNSPACED}]+")
# Hebrew and Arabic vowel points and the tatweel, which the same word has or lacks, and selectors
# of a glyph's style.
_OPTIONAL = re.compile("[\u0591-\u05bd\u05bf\u05c1\u05c2\u0640\u064b-\u065f\u0670\ufe00-\ufe0f]")


class _WordCharacters(dict[int, str]):
    """A table for `str.translate` that leaves words and spaces. `\\w` would split at marks."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        if _OPTIONAL.match(character) or (category == "Cf" and character != "\u200b"):
            kept = ""
        elif category[0] in "LMN":
            kept = character
        else:
            kept = f" {character} " if category == "So" else " "  # an emoji is a word
        self[code] = kept
        return kept


_WORD_CHARACTERS = _WordCharacters()


@dataclass(frozen=True)
class Counts:
    """How often each of `terms` occurs in some texts. `matrix` is (texts, terms)."""

    terms: list[str]
    matrix: Sparse


def tokenize(text: str) -> list[str]:
    """The folded words of a text. A run of a script with no spaces is one token."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return _TOKEN.findall(folded.translate(_WORD_CHARACTERS))


def tally(rows: Iterable[Iterable[str]]) -> Counts:
    """Count the terms of each row. Terms are numbered as they first appear."""
    from scipy.sparse import csr_array

    numbers: dict[str, int] = defaultdict(count().__next__)
    columns: list[int] = []
    starts = [0]
    for row in rows:
        columns.extend(map(numbers.__getitem__, row))
        starts.append(len(columns))
    matrix = csr_array(
        (
            np.ones(len(columns), np.float32),
            np.array(columns, np.int32),
            np.array(starts, np.int32),
        ),
        shape=(len(starts) - 1, len(numbers)),
    )
    matrix.sum_duplicates()
    return Counts(list(numbers), matrix)


def words_in(tokens: Counts) -> Counts:
    """Counts of words. Short runs of characters stand in where a script has no spaces."""
    return _expand(tokens, lambda t: _ngrams(t, (1, 2)) if _UNSPACED_RUN.match(t) else [t])


def ngrams_in(tokens: Counts) -> Counts:
    """Counts of character n-grams, which see through endings, compounds and typing errors."""
    return _expand(
        tokens,
        lambda t: _ngrams(t, (2, 3)) if _UNSPACED_RUN.match(t) else _ngrams(f" {t} ", (3, 4)),
    )


def _expand(tokens: Counts, split: Callable[[str], list[str]]) -> Counts:
    # Each distinct token is split once, and a product does the counting.
    parts = tally(map(split, tokens.terms))
    return Counts(parts.terms, tokens.matrix @ parts.matrix)


def _ngrams(token: str, sizes: Sequence[int]) -> list[str]:
    return [token[at : at + size] for size in sizes for at in range(len(token) - size + 1)]
