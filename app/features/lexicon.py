"""Counts of terms to TF-IDF rows, and those to short dense vectors."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from app.features.arrays import DIMENSIONS, Floats, Sparse, unit_rows
from app.features.terms import Counts

_MAX_TERMS = 30_000
_FEW_TEXTS = 200


@dataclass(frozen=True)
class Vocabulary:
    """Known terms, and the inverse document frequency (terms,) of each."""

    terms: list[str]
    idf: Floats

    @classmethod
    def fit(cls, chunks: Sequence[Counts]) -> "Vocabulary":
        texts = sum(chunk.matrix.shape[0] for chunk in chunks)
        frequency: Counter[str] = Counter()
        for chunk in chunks:
            found = np.bincount(chunk.matrix.indices, minlength=len(chunk.terms))
            frequency.update(dict(zip(chunk.terms, found.tolist(), strict=True)))
        least = 1 if texts < _FEW_TEXTS else 2
        # No text has the empty term. It spares what follows a matrix with no columns.
        terms = [term for term, n in frequency.most_common(_MAX_TERMS) if n >= least] or [""]
        found = np.array([frequency[term] for term in terms])
        return cls(terms, (1 + np.log((1 + texts) / (1 + found))).astype(np.float32))

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {term: column for column, term in enumerate(self.terms)}

    def weigh(self, counts: Counts) -> Sparse:
        """TF-IDF rows (texts, terms) of unit length, or empty where no term is known."""
        columns = np.array([self._columns.get(term, -1) for term in counts.terms], np.int32)
        from scipy.sparse import csr_array

        known = counts.matrix[:, columns >= 0]
        rows = csr_array(
            (known.data, columns[columns >= 0][known.indices], known.indptr),
            shape=(known.shape[0], len(self.terms)),
        )
        rows.sort_indices()
        rows.data = (1 + np.log(rows.data)) * self.idf[rows.indices]
        rows.data /= np.repeat(np.sqrt(rows.power(2).sum(axis=1)), np.diff(rows.indptr))
        return rows


@dataclass(frozen=True)
class Lexicon:
    """Latent semantic analysis of words and n-grams. `axes` is (terms, d), `centre` is (d,)."""

    words: Vocabulary
    ngrams: Vocabulary
    axes: Floats
    centre: Floats

    @classmethod
    def fit(cls, words: Sequence[Counts], ngrams: Sequence[Counts]) -> "Lexicon":
        from scipy.sparse import vstack

        known_words, known_ngrams = Vocabulary.fit(words), Vocabulary.fit(ngrams)
        rows = vstack(
            [
                _side_by_side(known_words.weigh(w), known_ngrams.weigh(g))
                for w, g in zip(words, ngrams, strict=True)
            ]
        )
        axes = _singular_axes(rows)
        return cls(known_words, known_ngrams, axes, (rows @ axes).mean(axis=0))

    def encode(self, words: Counts, ngrams: Counts) -> tuple[Floats, Sparse]:
        """Unit vectors (texts, d) and word TF-IDF rows."""
        tfidf = self.words.weigh(words)
        rows = _side_by_side(tfidf, self.ngrams.weigh(ngrams))
        return unit_rows(rows @ self.axes - self.centre), tfidf


def _side_by_side(words: Sparse, ngrams: Sparse) -> Sparse:
    from scipy.sparse import hstack

    return hstack([words, ngrams], format="csr")


def _singular_axes(rows: Sparse) -> Floats:
    from sklearn.utils.extmath import randomized_svd

    _, _, axes = randomized_svd(rows, min(DIMENSIONS, *rows.shape), n_iter=2, random_state=0)
    return np.ascontiguousarray(axes.T, dtype=np.float32)
