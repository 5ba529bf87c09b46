"""Reading a corpus a chunk at a time, here or on an executor, and telling how far it has come."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from typing import Any

from app.features.items import Items
from app.features.transform import Reader

_IN_FLIGHT = 8


@dataclass
class ChunkReader:
    """Reads `total` of `items` in all, and gives `progress` the share done after each chunk."""

    items: Items
    total: int
    executor: Executor | None
    progress: Callable[[float], None]
    done: int = 0

    def read(self, reader: Reader, chunks: Iterable[Sequence[int]]) -> Generator[Any, None, None]:
        """What `reader` makes of each chunk of positions, in order."""
        pending: deque[tuple[int, Future[Any]]] = deque()
        try:
            for positions in chunks:
                items = self.items.read(positions) if positions else []
                if self.executor is None or not items:
                    future: Future[Any] = Future()
                    future.set_result(reader(items))
                else:
                    future = self.executor.submit(reader, items)
                pending.append((len(items), future))
                while pending and (len(pending) >= _IN_FLIGHT or pending[0][1].done()):
                    yield self._finish(*pending.popleft())
            while pending:
                yield self._finish(*pending.popleft())
        finally:
            for _, future in pending:
                future.cancel()

    def _finish(self, size: int, future: Future[Any]) -> Any:
        reading = future.result()
        self.done += size
        self.progress(self.done / self.total)
        return reading
