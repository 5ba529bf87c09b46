"""What the model and the answers say about items, at a cost that has a bound."""

from itertools import islice

import numpy as np

from app.engine.arrays import Array, blocks
from app.engine.classifiers import Model
from app.engine.geometry import Points
from app.engine.pool import Pool

_LATEST_UNTAUGHT = 192
_LATEST_EXAMPLES = 32


class Survey:
    """Valid until the pool next changes.

    An item's closeness is its kernel to the nearest item that was answered or skipped. That one
    is sought among the model's anchors, the latest of the others, and the item's own neighbours.
    """

    def __init__(self, pool: Pool, model: Model) -> None:
        self.model = model
        self.version = pool.version
        self._pool = pool
        latest = [
            *islice(reversed(pool.skipped), _LATEST_UNTAUGHT),
            *islice(reversed(pool.blanks), _LATEST_UNTAUGHT),
        ]
        if len(pool.examples) > len(model.anchors):
            latest += islice(reversed(pool.examples), _LATEST_EXAMPLES)
        self._latest = Points(pool.features.vectors[latest])
        self.width = len(model.anchors) + len(latest)

    def confidences(self, items: Array) -> Array:
        """As (items, classes). For a block of items at most."""
        words = self._pool.words(items, self.model.reads_words)
        return self.model.confidences(self._pool.features.vectors[items], words)

    def assess(self, items: Array) -> tuple[Array, Array]:
        """The confidences and the closeness (items,). For a block of items at most."""
        pool, features = self._pool, self._pool.features
        vectors = features.vectors[items]
        confidences, closeness = self.model.assess(
            vectors, pool.words(items, self.model.reads_words)
        )
        if len(self._latest.vectors):
            closeness = np.maximum(closeness, self._latest.closeness(vectors))
            is_covered = pool.is_covered[features.neighbours[items]]
            squared = np.where(is_covered, features.neighbour_distances[items], np.inf)
            closeness = np.maximum(closeness, np.exp(-squared.min(axis=1, initial=np.inf)))
        closeness[pool.is_covered[items]] = 1
        return confidences, closeness

    def closeness(self, items: Array) -> Array:
        closeness = np.empty(len(items), np.float32)
        for block in blocks(len(items), self.width):
            closeness[block] = self.assess(items[block])[1]
        return closeness

    def apartness(self, items: Array, closeness: Array, held: Array) -> Array:
        """How much of each item's unexplored part is left once the `held` items are answered."""
        vectors = self._pool.features.vectors
        to_held = Points(vectors[held]).closeness(vectors[items])
        return np.asarray(((1 - to_held) / np.maximum(1 - closeness, 1e-6)).clip(1e-3, 1))
