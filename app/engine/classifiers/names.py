"""Class names as examples: "card lost" says much about the class that bears that name."""

import numpy as np

from app.belief import Mass
from app.engine.arrays import Array, Arrays
from app.engine.pool import Answer, Change, Pool, names_from_arrays, names_to_arrays


class NameExamples:
    """One example for each named class that has others. They stand at negative positions."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._positions: dict[tuple[int, str], int] = {}
        self._vectors: list[Array] = []
        self.examples: dict[int, Answer] = {}

    def vectors(self, positions: list[int]) -> Array:
        """For items and names alike, as (positions, d)."""
        vectors = self._pool.features.vectors[[max(position, 0) for position in positions]]
        for row, position in enumerate(positions):
            if position < 0:
                vectors[row] = self._vectors[~position]
        return vectors

    def catch_up(self) -> list[Change]:
        """Follow the pool's classes and names."""
        pool = self._pool
        wanted = [pair for pair in pool.names.items() if pair[0] in pool.members]
        if new := [pair for pair in wanted if pair not in self._positions]:
            texts = [name.replace("_", " ") for _, name in new]
            self._keep(new, pool.features.transform.apply(texts).vectors)
        classes = {self._positions[pair]: pair[0] for pair in wanted}
        gone = sorted(self.examples.keys() - classes.keys())
        changes = [Change(position, self.examples.pop(position), None) for position in gone]
        for position in sorted(classes.keys() - self.examples.keys()):
            self.examples[position] = Answer.of(Mass.one_of([classes[position]]))
            changes.append(Change(position, None, self.examples[position]))
        return changes

    def _keep(self, pairs: list[tuple[int, str]], vectors: Array) -> None:
        for pair, vector in zip(pairs, vectors, strict=True):
            self._positions[pair] = ~len(self._vectors)
            self._vectors.append(vector)

    def state(self) -> dict[str, Array]:
        return names_to_arrays(list(self._positions)) | {"vectors": np.array(self._vectors)}

    def load(self, state: Arrays) -> None:
        self._keep(names_from_arrays(state), state["vectors"])
        self.catch_up()
