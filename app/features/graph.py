"""Each item's nearest neighbours: exact in a small corpus, from a faiss index in a large one."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.features.arrays import Floats, Ints, spread

NEIGHBOURS = 16
EXACT_UP_TO = 12_000

_PROBES = 12
_CANDIDATES = 3 * NEIGHBOURS
_BLOCK = 4096
_NARROW = 48


@dataclass(frozen=True)
class Links:
    """The `neighbours` (n, k) of `rows` (n,), nearest first, and their squared `distances`.

    Where there are too few, neighbours are -1 and distances infinite.
    """

    rows: Ints
    neighbours: Ints
    distances: Floats


class Index:
    """Finds neighbours among `vectors` (n, d), which may be mapped from a file."""

    def __init__(self, vectors: Floats, saved: NDArray[np.uint8] | None = None) -> None:
        """`saved` is what `serialize` gave for the first rows of the same vectors."""
        import faiss

        self._vectors = vectors
        self._faiss: Any = None
        if len(vectors) <= EXACT_UP_TO:
            return
        if saved is not None and len(saved):
            self._faiss = faiss.deserialize_index(saved)
        # Cells grow with the corpus. Doubling their number now and then keeps searches quick.
        if self._faiss is None or _cells(len(vectors)) > 2 * self._faiss.nlist:
            self._faiss = _train(vectors)
        for start in range(self._faiss.ntotal, len(vectors), _BLOCK):
            self._faiss.add(_even(vectors[start : start + _BLOCK]))

    def serialize(self) -> NDArray[np.uint8]:
        import faiss

        return np.empty(0, np.uint8) if self._faiss is None else faiss.serialize_index(self._faiss)

    def link(self, first: int = 0) -> Iterator[Links]:
        """The neighbours of every row from `first` on, a block at a time."""
        import faiss

        for start in range(first, len(self._vectors), _BLOCK):
            queries = np.ascontiguousarray(self._vectors[start : start + _BLOCK])
            if self._faiss is None:
                _, found = faiss.knn(queries, self._vectors, NEIGHBOURS + 4)
            else:
                _, found = self._faiss.search(_even(queries), _CANDIDATES)
            rows = np.arange(start, start + len(queries), dtype=np.int32)
            found[found == rows[:, None]] = -1
            yield _nearest(rows, found, self._distances(queries, found))

    def _distances(self, queries: Floats, found: NDArray[np.int64]) -> Floats:
        # The index only estimates distances, and those from a matrix product lose small ones.
        distances = np.empty(found.shape, np.float32)
        for at in range(0, len(found), 32):
            gaps = self._vectors[found[at : at + 32]] - queries[at : at + 32, None]
            distances[at : at + 32] = np.einsum("qcd,qcd->qc", gaps, gaps)
        distances[found < 0] = np.inf
        return distances


def link_back(new: Links, neighbours: Ints, distances: Floats) -> Links:
    """The earlier rows, given by their lists (n, k), that a row of `new` is now a neighbour of."""
    sources = np.broadcast_to(new.rows[:, None], new.neighbours.shape)
    earlier = (new.neighbours >= 0) & (new.neighbours < len(neighbours))
    sources, targets, gaps = sources[earlier], new.neighbours[earlier], new.distances[earlier]
    nearer = np.flatnonzero(gaps < distances[targets, -1])
    nearer = nearer[np.lexsort((gaps[nearer], targets[nearer]))]
    rows, starts, row_of = np.unique(targets[nearer], return_index=True, return_inverse=True)
    rank = np.arange(len(nearer)) - starts[row_of]
    fits = rank < NEIGHBOURS
    offered = np.full((len(rows), NEIGHBOURS), -1, np.int32)
    offered_gaps = np.full(offered.shape, np.inf, np.float32)
    offered[row_of[fits], rank[fits]] = sources[nearer[fits]]
    offered_gaps[row_of[fits], rank[fits]] = gaps[nearer[fits]]
    return _nearest(
        rows, np.hstack([neighbours[rows], offered]), np.hstack([distances[rows], offered_gaps])
    )


def _nearest(rows: Ints, candidates: NDArray[np.integer], distances: Floats) -> Links:
    order = np.argsort(distances, axis=1, kind="stable")[:, :NEIGHBOURS]
    nearest = np.take_along_axis(candidates, order, axis=1).astype(np.int32)
    return Links(rows, nearest, np.take_along_axis(distances, order, axis=1))


def _cells(count: int) -> int:
    return round(1.5 * math.sqrt(count))


def _even(vectors: Floats) -> Floats:
    """Product quantization takes dimensions in pairs."""
    return np.pad(vectors, ((0, 0), (0, vectors.shape[1] % 2)))


def _train(vectors: Floats) -> Any:
    import faiss

    cells = _cells(len(vectors))
    sample = _even(vectors[spread(len(vectors), 40 * cells)])
    width = sample.shape[1]
    codes = "Flat" if width <= _NARROW else f"PQ{width // 2}x4fs"
    index = faiss.index_factory(width, f"IVF{cells},{codes}")
    index.cp.niter = 6
    index.train(sample)
    index.nprobe = _PROBES
    return index
