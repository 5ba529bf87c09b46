"""Texts to vectors: words, blended with sentence embeddings when there is a model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from app.features.arrays import DIMENSIONS, Floats, principal_axes, unit_rows
from app.features.embedder import Embedder
from app.features.items import Item
from app.features.lexicon import Lexicon, Vocabulary
from app.features.terms import MAX_CHARACTERS, Counts, ngrams_in, tally, tokenize, words_in
from app.features.transform import Encoded, Stored, Transform


@dataclass(frozen=True)
class Reading:
    """What can be said of some texts without knowing their corpus."""

    words: Counts
    ngrams: Counts
    substance: Floats
    embeddings: Floats | None


def read_texts(embedder: Embedder | None, items: Sequence[Item]) -> Reading:
    texts = [str(item)[:MAX_CHARACTERS] for item in items]
    tokens = tally(map(tokenize, texts))
    substance = np.array([any(map(str.isalpha, text)) for text in texts], np.float32)
    embeddings = embedder.embed(texts) if embedder and texts else None
    return Reading(words_in(tokens), ngrams_in(tokens), substance, embeddings)


@dataclass(frozen=True)
class Blend:
    """Joins embeddings to word vectors. `centre` is (e,), `axes` is (e + w, d)."""

    embedder: Embedder
    centre: Floats
    axes: Floats


@dataclass(frozen=True)
class TextTransform(Transform):
    kind = "text"

    lexicon: Lexicon
    blend: Blend | None

    @classmethod
    def fit(
        cls, sample: Sequence[Reading], embedder: Embedder | None, lexicon: Lexicon | None
    ) -> Self:
        lexicon = lexicon or Lexicon.fit([r.words for r in sample], [r.ngrams for r in sample])
        if embedder is None:
            return cls(lexicon, None)
        embeddings = np.concatenate([r.embeddings for r in sample if r.embeddings is not None])
        words = np.concatenate([lexicon.encode(r.words, r.ngrams)[0] for r in sample])
        centre = embeddings.mean(axis=0)
        axes = principal_axes(_mix(embeddings - centre, words), DIMENSIONS)
        return cls(lexicon, Blend(embedder, centre, axes))

    @property
    def encoder(self) -> str:
        return f"words + {self.blend.embedder.name}" if self.blend else "lexical"

    @property
    def reader(self) -> Callable[[Sequence[Item]], Reading]:
        return partial(read_texts, self.blend.embedder if self.blend else None)

    def encode(self, reading: Reading) -> Encoded:
        vectors, tfidf = self.lexicon.encode(reading.words, reading.ngrams)
        if self.blend and reading.embeddings is not None:
            mixed = _mix(reading.embeddings - self.blend.centre, vectors)
            vectors = unit_rows(mixed @ self.blend.axes)
        return Encoded(vectors, reading.substance, tfidf)

    def _store(self) -> Stored:
        lexicon, blend = self.lexicon, self.blend
        settings: dict[str, Any] = {"words": lexicon.words.terms, "ngrams": lexicon.ngrams.terms}
        arrays = {
            "word_idf": lexicon.words.idf,
            "ngram_idf": lexicon.ngrams.idf,
            "term_axes": lexicon.axes,
            "term_centre": lexicon.centre,
        }
        if blend is None:
            return Stored(settings, arrays, {})
        settings["model"] = blend.embedder.name
        arrays |= {"blend_centre": blend.centre, "blend_axes": blend.axes}
        return Stored(settings, arrays, blend.embedder.files())

    @classmethod
    def _restore(cls, settings: dict[str, Any], arrays: dict[str, Floats], folder: Path) -> Self:
        lexicon = Lexicon(
            Vocabulary(settings["words"], arrays["word_idf"]),
            Vocabulary(settings["ngrams"], arrays["ngram_idf"]),
            arrays["term_axes"],
            arrays["term_centre"],
        )
        if "model" not in settings:
            return cls(lexicon, None)
        embedder = Embedder.from_folder(folder, settings["model"])
        return cls(lexicon, Blend(embedder, arrays["blend_centre"], arrays["blend_axes"]))


def _mix(embeddings: Floats, words: Floats) -> Floats:
    return np.hstack([0.8 * unit_rows(embeddings), 0.6 * words], dtype=np.float32)
