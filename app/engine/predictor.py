"""A frozen model."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

if TYPE_CHECKING:
    from app.features import FeatureSet

Array = NDArray[Any]


def squared_distances(a: Array, b: Array) -> Array:
    squared: Array = (a * a).sum(1)[:, None] + (b * b).sum(1) - 2 * a @ b.T
    return squared.clip(0)


class Predictions(NamedTuple):
    class_ids: NDArray[np.int64]
    scores: NDArray[np.float32]
    novelty: NDArray[np.float32]


@dataclass(frozen=True)
class Predictor:
    class_ids: Array
    basis: Array
    weights: Array
    bias: Array

    def confidences(self, vectors: Array, tfidf: Any = None) -> Array:
        if len(self.bias):
            rows = vectors if tfidf is None else tfidf
            return np.asarray(1 / (1 + np.exp(-(rows @ self.weights + self.bias))))
        return np.asarray(np.exp(-squared_distances(vectors, self.basis)) @ self.weights).clip(0, 1)

    def predict(self, vectors: Array, tfidf: Any = None) -> Predictions:
        count = len(vectors)
        if not len(self.class_ids):
            return Predictions(np.full(count, -1), np.zeros(count, "f"), np.ones(count, "f"))
        confidences = self.confidences(vectors, tfidf)
        novelty = 1 - np.exp(-squared_distances(vectors, self.basis).min(1))
        return Predictions(
            self.class_ids[confidences.argmax(1)], confidences.max(1).astype("f"), novelty
        )

    def predict_items(self, features: FeatureSet, items: ArrayLike) -> Predictions:
        items = np.asarray(items, dtype=np.intp)
        words = features.tfidf if len(self.bias) else None
        return self.predict(features.vectors[items], None if words is None else words[items])

    def to_arrays(self) -> dict[str, Array]:
        return dict(vars(self))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Predictor:
        return cls(**arrays)
