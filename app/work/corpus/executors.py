"""Where the chunks of a feature build run."""

import os
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager

from app.work.site import SiteConfig

MAX_THREADS = 8


@contextmanager
def feature_executor(config: SiteConfig, *, embeds: bool) -> Iterator[Executor | None]:
    """Embedding releases the interpreter lock, so threads share one model among the cores."""
    if not embeds:
        yield None
        return
    with ThreadPoolExecutor(min(MAX_THREADS, os.cpu_count() or 1)) as threads:
        yield threads
