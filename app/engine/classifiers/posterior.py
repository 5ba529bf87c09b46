"""The linear algebra of kernel ridge regression on a bounded basis.

With L L' = K + jitter over the basis, a vector's coordinates are L^-1 k(basis, vector), and the
model is Bayesian linear regression on them (the Nystrom method; Csato and Opper 2002). While every
example is in the basis, that is exact kernel ridge regression. Any example can be added or taken
back by a rank-one update, whether it is in the basis or not.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from app.engine.arrays import Array, Arrays
from app.engine.geometry import Points

RIDGE = 0.1
# Keeps L well conditioned among near duplicates. It is taken out of the ridge again.
_JITTER = 0.01
# Updates of the covariance wait as rows and go in together: a product of matrices is many times
# quicker than as many outer products.
_PENDING = 32
_HEADROOM = 136


class Observations(NamedTuple):
    """`vectors` (n, d) with `targets` (n, classes) and `weights` (n,).

    `slots` (n,) are their places in the basis, or -1.
    """

    vectors: Array
    slots: Array
    targets: Array
    weights: Array


class Posterior:
    """`dual` (classes, size) times the kernel to `basis` (size, d) gives the scores.

    Neither array is ever changed in place, so a model may keep them.
    """

    def __init__(self, basis: Array, class_count: int, batches: Iterable[Observations]) -> None:
        size = len(basis)
        self._set_basis(basis)
        gram = self._points.kernel(self._points.vectors) + _JITTER * np.eye(size)
        whitener = np.tril(np.linalg.inv(np.linalg.cholesky(gram)))
        scatter, moments = np.zeros((size, size)), np.zeros((class_count, size))
        for batch in batches:
            scale = _noise(batch.weights)[:, None] ** -0.5
            kernel = self._kernel(batch) * scale
            scatter += kernel.T @ kernel
            moments += (batch.targets * scale).T @ kernel
        covariance = np.linalg.inv(np.eye(size) + whitener @ scatter @ whitener.T)
        self._whitener = whitener
        self._covariance: Array = (covariance + covariance.T) / 2
        self._mean: Array = moments @ whitener.T @ self._covariance
        self.dual: Array = (self._mean @ whitener).astype(np.float32)
        self._pending = np.zeros((_PENDING, size))
        self._pending_scales: Array = np.zeros(0)

    @property
    def size(self) -> int:
        return len(self.basis)

    def extend(self, vector: Array) -> None:
        """Add `vector` (1, d) to the basis. No score changes."""
        size = self.size
        if size == len(self._whitener):
            self._whitener = np.pad(self._whitener, (0, _HEADROOM))
            self._covariance = np.pad(self._covariance, (0, _HEADROOM))
            self._pending = np.pad(self._pending, ((0, 0), (0, _HEADROOM)))
        if size == len(self._buffer):
            self._buffer = np.pad(self._buffer, ((0, _HEADROOM), (0, 0)))
        whitener = self._whitener[:size, :size]
        coordinates = whitener @ self._points.kernel(vector.astype(float))[0]
        rest = np.sqrt(1 + _JITTER - coordinates @ coordinates)
        self._whitener[size, :size] = -(coordinates @ whitener) / rest
        self._whitener[size, size] = 1 / rest
        self._covariance[size, size] = 1
        self._buffer[size] = vector[0]
        self._points = Points(self._buffer[: size + 1])
        self.basis = np.concatenate([self.basis, vector])
        self._mean, self.dual = _widened(self._mean), _widened(self.dual)

    def observe(self, one: Observations, span: int, sign: int) -> Array:
        """Add an example (`sign` 1) or take it back (-1), as seen by the first `span` of the basis.

        Returns the most that each class's score moved anywhere.
        """
        size = self.size
        coordinates = self._whitener[:span, :span] @ self._kernel(one)[0, :span]
        pending = self._pending[: len(self._pending_scales), :size]
        gain = self._covariance[:size, :span] @ coordinates
        gain -= (pending[:, :span] @ coordinates * self._pending_scales) @ pending
        variance = gain[:span] @ coordinates + sign * _noise(one.weights)[0]
        errors = (one.targets[0] - self._mean[:, :span] @ coordinates) / variance
        self._mean += np.outer(errors, gain)
        direction = gain @ self._whitener[:size, :size]
        self.dual = self.dual + np.outer(errors.astype(np.float32), direction.astype(np.float32))
        self._shrink_covariance(gain, 1 / variance)
        return np.asarray(np.abs(errors) * np.sqrt(abs(variance)))

    def arrange_classes(self, rows: Array) -> None:
        """Make class c the one that was in `rows[c]`; -1 is a new class."""
        self._mean = np.pad(self._mean, ((0, 1), (0, 0)))[rows]
        self.dual = np.pad(self.dual, ((0, 1), (0, 0)))[rows]

    def _set_basis(self, basis: Array) -> None:
        self.basis: Array = basis
        self._buffer = basis.astype(float)
        self._points = Points(self._buffer)

    def _kernel(self, batch: Observations) -> Array:
        kernel = self._points.kernel(batch.vectors.astype(float))
        rows = np.flatnonzero(batch.slots >= 0)
        kernel[rows, batch.slots[rows]] = 1 + _JITTER
        return kernel

    def _shrink_covariance(self, gain: Array, scale: float) -> None:
        size = self.size
        self._pending[len(self._pending_scales), :size] = gain
        self._pending_scales = np.append(self._pending_scales, scale)
        if len(self._pending_scales) == _PENDING:
            pending = self._pending[:, :size]
            scaled = pending.T * self._pending_scales
            for start in range(0, size, 64):
                self._covariance[start:size][:64, :size] -= scaled[start : start + 64] @ pending
            self._pending_scales = np.zeros(0)

    def state(self) -> dict[str, Array]:
        size = self.size
        return {
            "whitener": self._whitener[:size, :size].copy(),
            "covariance": self._covariance[:size, :size].copy(),
            "pending": self._pending[:, :size].copy(),
            "pending_scales": self._pending_scales,
            "mean": self._mean.copy(),
            "dual": self.dual,
        }

    def load(self, basis: Array, state: Arrays) -> None:
        self._set_basis(basis)
        self._whitener = np.array(state["whitener"])
        self._covariance = np.array(state["covariance"])
        self._pending = np.array(state["pending"])
        self._pending_scales = np.array(state["pending_scales"])
        self._mean = np.array(state["mean"])
        self.dual = np.array(state["dual"])


def _noise(weights: Array) -> Array:
    return RIDGE / np.maximum(weights, 1e-9) - _JITTER


def _widened(matrix: Array) -> Array:
    return np.concatenate([matrix, np.zeros((len(matrix), 1), matrix.dtype)], axis=1)
