"""Array types and the linear algebra that texts and tables share."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float32]
Ints: TypeAlias = NDArray[np.int32]
Sparse: TypeAlias = Any
"""A scipy CSR array, which has no type stubs."""

DIMENSIONS = 256
"""The most that a vector has."""

_NEGLIGIBLE = 1e-5


def unit_rows(rows: Floats) -> Floats:
    """Scale (n, d) to rows of unit length. Rows with no direction all take the first axis."""
    lengths = np.linalg.norm(rows, axis=1)
    scaled: Floats = rows / np.maximum(lengths, _NEGLIGIBLE)[:, None]
    scaled[lengths < _NEGLIGIBLE] = np.eye(1, rows.shape[1])
    return scaled


def principal_axes(rows: Floats, most: int) -> Floats:
    """The (d, at most `most`) orthonormal axes that keep most of the length of `rows` (n, d)."""
    _, axes = np.linalg.eigh((rows.T @ rows).astype(np.float64))
    return np.ascontiguousarray(axes[:, ::-1][:, :most], dtype=np.float32)


def spread(count: int, most: int) -> NDArray[np.int64]:
    """At most `most` ascending positions below `count`, drawn uniformly and always alike."""
    return np.sort(np.random.default_rng(0).choice(count, min(count, most), replace=False))
