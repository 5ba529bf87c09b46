"""The kinds of job, and which may run side by side."""

from collections.abc import Callable
from dataclasses import dataclass

from app.work import erasure, simulations
from app.work.archive import arrivals, unpacking
from app.work.background.jobs import Job
from app.work.corpus import builds, importing, removal
from app.work.explore import index, maps
from app.work.site import Site


@dataclass(frozen=True)
class Task:
    run: Callable[[Site, Job], None]  # In a worker process. It must be safe to run again.
    lane: str  # A project's jobs in one lane run one at a time, in order.
    is_heavy: bool = False  # Few run at a time, at low priority, in workers that then end.
    on_failure: Callable[[Site, Job, str], None] | None = None


def _remove_import(site: Site, job: Job) -> None:
    removal.run_removal(site, job)
    index.prune_index(site, job.project_id)


TASKS = {
    "import": Task(importing.run_import, "corpus", on_failure=importing.fail_import),
    "removal": Task(_remove_import, "corpus"),
    index.INDEXING: Task(index.run_indexing, "search"),
    maps.MAPPING: Task(maps.run_mapping, "map"),
    arrivals.UNPACKING: Task(
        unpacking.run_unpacking, "archives", on_failure=unpacking.fail_unpacking
    ),
    erasure.ERASURE: Task(erasure.run_erasure, "erasures"),
    builds.WORDS: Task(builds.build_words, "features", on_failure=builds.fail_build),
    builds.EMBEDDINGS: Task(
        builds.build_embeddings, "features", is_heavy=True, on_failure=builds.fail_build
    ),
    builds.APPEND: Task(builds.append_features, "features", on_failure=builds.fail_build),
    simulations.KIND: Task(
        simulations.run_simulation, "lab", on_failure=simulations.fail_simulation
    ),
}
