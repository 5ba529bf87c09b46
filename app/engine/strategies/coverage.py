"""The default: d-Confidence's aim, asked of a neighbourhood instead of a lone item."""

import numpy as np

from app.engine.arrays import Array, largest
from app.engine.strategies.base import Context
from app.engine.strategies.shortlist import Shortlisted
from app.engine.survey import Survey

NEIGHBOURS = 7
SHARPNESS = 8

_STILL_RECENT = 0.8
_FINALISTS_SHARE = 0.04
_UNLIKELY, _LIKELY, _CLOSE_CALL = 0.25, 0.6, 0.7


class DConfidenceCoverage(Shortlisted):
    """Asks about the item that brings an answer nearest to the most unsure items.

        score(j) = sum over j and its neighbours n of  need(n) * max(k(n, j) - closeness(n), 0)

    Need is (1 - confidence) to a high power. The other factor is the gain in coverage of
    MaxHerding (Bae, Noh and Sutherland 2024).
    """

    _effort = 50e6

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._per_item["need"] = np.zeros(0, np.float32)

    def _measure(self, items: Array, confidences: Array) -> Array:
        doubt = 1 - confidences.max(axis=1, initial=0)
        class_size = 1 + confidences @ (self._pool.class_sizes - 1).clip(0)
        return np.asarray(doubt**SHARPNESS / class_size * self._pool.features.substance[items])

    def _rescore(self, items: Array, survey: Survey) -> None:
        self._assess(items, survey, "need")
        self._per_item["score"][items] = self._gains(items).sum(axis=1)

    def _choose(self, items: Array, discounts: Array, survey: Survey, budget: int) -> int:
        """Settle among the best few, with their neighbours assessed anew too."""
        scores = self._per_item["score"]
        places = largest(scores[items] * discounts, int(budget * _FINALISTS_SHARE))
        finalists = items[places]
        nearby = np.unique(self._pool.features.neighbours[finalists, :NEIGHBOURS])
        nearby = nearby[(nearby >= 0) & ~self._pool.is_closed[nearby]]
        self._assess(
            nearby[self._per_item["scored_at"][nearby] < self._pool.version], survey, "need"
        )
        both = np.concatenate([finalists, nearby])
        scores[both] = self._gains(both).sum(axis=1)
        return self._best(finalists, scores[finalists] * discounts[places])

    def _gains(self, items: Array) -> Array:
        """What answering each item would bring to itself and to each neighbour."""
        pool, cells = self._pool, self._per_item
        own = items[:, None]
        nearby = np.hstack([own, pool.features.neighbours[items, :NEIGHBOURS]])
        kernel = np.ones(nearby.shape, np.float32)
        kernel[:, 1:] = np.exp(-pool.features.neighbour_distances[items, :NEIGHBOURS])
        kernel[pool.is_closed[nearby]] = 0
        # The item itself tells more about a neighbour than an old assessment does.
        nearby = np.where(cells["scored_at"][nearby] > _STILL_RECENT * pool.version, nearby, own)
        return np.asarray(
            cells["need"][nearby] * (kernel**2 - cells["closeness"][nearby] ** 2).clip(0)
        )

    def _reason(self, item: int, survey: Survey) -> str:
        items = np.array([item])
        similar = np.count_nonzero(self._gains(items)[0, 1:])
        *_, second, first = 0, 0, *np.sort(survey.confidences(items)[0])
        if not len(self._pool.class_ids):
            state = "No class is known yet"
        elif first < _UNLIKELY:
            state = "It fits none of the known classes well"
        elif second > _CLOSE_CALL * first:
            state = "The model is torn between classes here"
        elif first < _LIKELY:
            state = "The model has only a weak guess here"
        else:
            state = "The model has a likely class for it, unconfirmed"
        if not similar:
            return f"{state}."
        others = "1 similar document" if similar == 1 else f"{similar} similar documents"
        return f"{state}, and your answer would be the nearest one for {others}."
