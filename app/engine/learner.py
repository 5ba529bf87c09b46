"""Learns from masses and picks what to ask next."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from app.belief import Focal, Mass
from app.engine.predictor import Array, Predictor, squared_distances
from app.engine.setup import Setup

if TYPE_CHECKING:
    from app.features import FeatureSet


class Pick(NamedTuple):
    item: int
    reason: str


class Learner:
    def __init__(self, features: FeatureSet, setup: Setup) -> None:
        self.features, self.setup = features, setup
        self._masses: dict[int, Mass] = {}
        self._skipped: set[int] = set()
        self._removed: set[int] = set()
        self._model: Predictor | None = None

    def learn(self, changes: Mapping[int, Mass | None]) -> None:
        for item, mass in changes.items():
            if mass is None:
                self._masses.pop(item, None)
            else:
                self._masses[item] = mass
        self._model = None

    def set_skipped(self, item: int, skipped: bool) -> None:
        (self._skipped.add if skipped else self._skipped.discard)(item)

    def remove(self, items: Iterable[int]) -> None:
        gone = set(items)
        self._removed |= gone
        self.learn(dict.fromkeys(gone))

    def grow(self, features: FeatureSet) -> None:
        self.features = features

    def unexplored(self, items: ArrayLike) -> Array:
        return self.predictor().predict_items(self.features, items).novelty

    def pick(self, *, held: Collection[int] = ()) -> Pick | None:
        covered = [*self._masses, *self._skipped, *held]
        is_open = np.ones(self.features.count, bool)
        is_open[[*covered, *self._removed]] = False
        if not is_open.any():
            return None
        vectors, model = np.asarray(self.features.vectors), self.predictor()
        if self.setup.strategy == "random" or not len(model.class_ids):
            scores = np.random.default_rng(self.setup.seed).random(len(vectors))
            return Pick(int(np.where(is_open, scores, -1).argmax()), "Drawn at random.")
        words = self.features.tfidf if len(model.bias) else None
        confidences = model.confidences(vectors, words)
        if self.setup.strategy == "d-confidence":
            rows = vectors if words is None else words
            from sklearn.metrics.pairwise import euclidean_distances

            items = [i for i, mass in self._masses.items() if mass.class_weights()]
            distances = euclidean_distances(rows, rows[items])
            member = self._targets(items, model.class_ids) > 0
            medians = np.stack([np.median(distances[:, m], axis=1) for m in member.T], axis=1)
            scores = -(confidences / medians.clip(1e-6)).max(1)
        else:
            cover = np.exp(-squared_distances(vectors, vectors[covered]).min(1))
            need = (1 - confidences.max(1)) ** 8
            near = self.features.neighbours[:, :9]
            gain = (np.exp(-self.features.neighbour_distances[:, :9]) - cover[near]).clip(0)
            scores = need * (1 - cover) + (need[near] * gain * (near >= 0)).sum(1)
        item = int(np.where(is_open, scores, -np.inf).argmax())
        return Pick(item, "The model is unsure here, far from what has been answered.")

    def suggest(self, item: int, limit: int = 5) -> list[tuple[int, float]]:
        model = self.predictor()
        if not len(model.class_ids):
            return []
        words = self.features.tfidf if len(model.bias) else None
        rows = None if words is None else words[[item]]
        scores = model.confidences(self.features.vectors[[item]], rows)[0]
        return [(int(model.class_ids[c]), float(scores[c])) for c in np.argsort(-scores)[:limit]]

    def _targets(self, items: list[int], class_ids: Array) -> Array:
        weights = [self._masses[item].class_weights() for item in items]
        return np.array([[w.get(c, 0.0) for c in class_ids] for w in weights])

    def predictor(self) -> Predictor:
        if self._model is None:
            self._model = self._fit()
        return self._model

    def _fit(self) -> Predictor:
        items = [item for item, mass in self._masses.items() if mass.class_weights()]
        ids = np.array(sorted({c for i in items for c in self._masses[i].class_weights()}), int)
        basis, targets = np.asarray(self.features.vectors[items]), self._targets(items, ids)
        if not items:
            return Predictor(ids, basis, np.empty((0, 0)), np.empty(0))
        if self.setup.classifier == "svm" and len(set(targets.argmax(1))) == len(ids) > 2:
            from sklearn.svm import LinearSVC

            rows = basis if self.features.tfidf is None else self.features.tfidf[items]
            svm = LinearSVC(random_state=0).fit(rows, targets.argmax(1))
            return Predictor(ids, basis, svm.coef_.T, svm.intercept_)
        gram = np.exp(-squared_distances(basis, basis)) + 0.1 * np.eye(len(items))
        return Predictor(ids, basis, np.linalg.solve(gram, targets).astype("f"), np.empty(0))

    def checkpoint(self) -> dict[str, Array]:
        entries = [(i, f, w) for i, mass in self._masses.items() for f, w in mass.items()]
        return {
            "item": np.array([i for i, _, _ in entries], int),
            "mass": np.array([w for _, _, w in entries]),
            "is_complement": np.array([f.is_complement for _, f, _ in entries], bool),
            "size": np.array([len(f.ids) for _, f, _ in entries], int),
            "ids": np.array([c for _, f, _ in entries for c in f.ids], int),
            "skipped": np.array(sorted(self._skipped), int),
            "removed": np.array(sorted(self._removed), int),
        }

    @classmethod
    def restore(cls, features: FeatureSet, setup: Setup, arrays: Mapping[str, Array]) -> Learner:
        learner, ids = cls(features, setup), iter(arrays["ids"].tolist())
        entries: dict[int, list[tuple[Focal, float]]] = {}
        columns = (arrays[name].tolist() for name in ("item", "mass", "is_complement", "size"))
        for item, mass, is_complement, size in zip(*columns, strict=True):
            focal = Focal(frozenset(next(ids) for _ in range(size)), is_complement)
            entries.setdefault(item, []).append((focal, mass))
        learner.learn({item: Mass(pairs) for item, pairs in entries.items()})
        learner._skipped = set(arrays["skipped"].tolist())
        learner._removed = set(arrays["removed"].tolist())
        return learner
