"""Building a folder of features and appending to it, a chunk at a time."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from app.features.arrays import spread
from app.features.cache import TRANSFORM, Cache
from app.features.embedder import Embedder
from app.features.errors import DamagedFeatures
from app.features.graph import Index, link_back
from app.features.items import Item, Items, Kind
from app.features.lexicon import Lexicon
from app.features.table import TableTransform, read_rows
from app.features.text import TextTransform, read_texts
from app.features.transform import CHUNK, Encoded, Transform

_SAMPLE = 16_000
_IN_FLIGHT = 4


def build(
    folder: Path,
    items: Items,
    *,
    kind: Kind,
    encoder: str = "lexical",
    words_from: Path | None = None,
    executor: Executor | None = None,
    progress: Callable[[float], None] | None = None,
) -> None:
    """Fit a transform on a sample of `items`, and write the features of them all to `folder`."""
    count = len(items)
    if not count:
        raise ValueError("Features need at least one item.")
    embedder = Embedder.fetch(encoder) if kind == "text" and encoder != "lexical" else None
    job = _Job(items, executor, progress, count)
    sampled = spread(count, _SAMPLE)
    chunks = [sampled[at : at + CHUNK].tolist() for at in range(0, len(sampled), CHUNK)]
    transform: Transform
    if kind == "text":
        readings = list(job.read(partial(read_texts, embedder), chunks))
        transform = TextTransform.fit(readings, embedder, _lexicon_in(words_from))
    else:
        readings = list(job.read(read_rows, chunks))
        transform = TableTransform.fit(readings)
    sample = Encoded.joined([transform.encode(reading) for reading in readings])
    del readings
    cache = Cache.create(folder, transform)
    spans = [np.arange(at, min(at + CHUNK, count)) for at in range(0, count, CHUNK)]
    rests = [np.setdiff1d(span, sampled) for span in spans]
    for span, rest, reading in zip(
        spans, rests, job.read(transform.reader, (rest.tolist() for rest in rests)), strict=True
    ):
        known = slice(*np.searchsorted(sampled, [span[0], span[-1] + 1]))
        parts = [sample.take(known)] + ([transform.encode(reading)] if len(rest) else [])
        cache.add_items(Encoded.joined(parts).take(np.argsort(np.r_[sampled[known], rest])))
    index = Index(cache.vectors())
    for links in index.link():
        cache.add_links(links)
    cache.save_index(index)
    cache.publish()


def extend(
    folder: Path,
    items: Items,
    *,
    executor: Executor | None = None,
    progress: Callable[[float], None] | None = None,
) -> None:
    """Add the items past the stored count, through the frozen transform."""
    cache = Cache.open(folder)
    before, saved, count = cache.features(), cache.saved_index(), len(items)
    if count <= before.count:
        return
    job = _Job(items, executor, progress, count - before.count)
    chunks = [range(at, min(at + CHUNK, count)) for at in range(before.count, count, CHUNK)]
    for reading in job.read(before.transform.reader, chunks):
        cache.add_items(before.transform.encode(reading))
    index = Index(cache.vectors(), saved)
    for links in index.link(before.count):
        cache.add_links(links)
        cache.replace_links(link_back(links, before.neighbours, before.neighbour_distances))
    cache.save_index(index)
    cache.publish()


@dataclass
class _Job:
    items: Items
    executor: Executor | None
    progress: Callable[[float], None] | None
    total: int
    done: int = 0

    def read(
        self, reader: Callable[[Sequence[Item]], Any], chunks: Iterable[Sequence[int]]
    ) -> Iterator[Any]:
        pending: deque[Future[Any]] = deque()
        for positions in chunks:
            items = self.items.read(positions) if len(positions) else []
            if self.executor is None:
                yield reader(items)
            else:
                pending.append(self.executor.submit(reader, items))
                if len(pending) >= _IN_FLIGHT:
                    yield pending.popleft().result()
            self.done += len(items)
            if self.progress:
                self.progress(self.done / self.total)
        while pending:
            yield pending.popleft().result()


def _lexicon_in(folder: Path | None) -> Lexicon | None:
    try:
        transform = Transform.load(folder / TRANSFORM) if folder else None
    except DamagedFeatures:
        return None
    return transform.lexicon if isinstance(transform, TextTransform) else None
