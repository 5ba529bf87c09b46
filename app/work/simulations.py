"""The lab as a background job. A simulation is its job's row, and a folder for its files."""

import shutil
import tempfile
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import IO, Any, Literal

import orjson
from pydantic import TypeAdapter
from sqlalchemy import Row, delete, select

from app import lab
from app.formats import ReadOptions
from app.store.tables import jobs
from app.work.background.jobs import Job, enqueue
from app.work.paging import PAGE_SIZE, Page, page_of
from app.work.problems import Conflict, Invalid, NotFound
from app.work.site import Site

KIND = "simulation"
LOST = "Its files are no longer on the server. Run it again."

_UPLOAD, _RESULT, _SCRATCH = "upload", "result.json", "scratch"
_SIMULATIONS = select(jobs).filter_by(kind=KIND)


@dataclass(frozen=True)
class Simulation:
    id: int
    filename: str
    plan: lab.Plan
    state: Literal["queued", "running", "done", "failed"]
    progress: float
    error: str | None
    created_at: datetime


def start_simulation(
    site: Site, file: IO[bytes], filename: str, options: ReadOptions, **choices: Any
) -> Simulation:
    """`choices` are the fields of a `lab.Plan`. Simulations run one at a time, in order."""
    filename = "".join(filter(str.isprintable, filename))[-200:] or _UPLOAD
    _root(site).mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=_root(site)) as scratch:
        arriving = Path(scratch, _UPLOAD)
        with arriving.open("wb") as copy:
            shutil.copyfileobj(file, copy)
        try:
            plan = lab.Plan(**choices)
            lab.check_file(arriving, filename, options)
        except lab.LabProblem as problem:
            raise Invalid(str(problem)) from problem
        payload = {"filename": filename, "plan": asdict(plan), "options": asdict(options)}
        with site.db.write() as connection:
            simulation_id = enqueue(connection, KIND, None, **payload)
            # After a restore, an earlier simulation may have had this id.
            _discard_files(site, simulation_id)
            _folder(site, simulation_id).mkdir()
            arriving.rename(_folder(site, simulation_id) / _UPLOAD)
    site.work_queued.set()
    return get_simulation(site, simulation_id)


def get_simulation(site: Site, simulation_id: int) -> Simulation:
    with site.db.read() as connection:
        row = connection.execute(_SIMULATIONS.filter_by(id=simulation_id)).first()
    if row is None:
        raise NotFound(f"There is no simulation with id {simulation_id}.")
    return _simulation(site, row)


def list_simulations(
    site: Site, cursor: int | None = None, limit: int = PAGE_SIZE
) -> Page[Simulation]:
    """Newest first."""
    query = _SIMULATIONS if cursor is None else _SIMULATIONS.where(jobs.c.id < cursor)
    with site.db.read() as connection:
        rows = connection.execute(query.order_by(jobs.c.id.desc()).limit(limit + 1)).all()
    return page_of([_simulation(site, row) for row in rows], limit, lambda entry: entry.id)


def get_result(site: Site, simulation_id: int) -> lab.Result:
    simulation = get_simulation(site, simulation_id)
    if simulation.state != "done":
        raise Conflict(simulation.error or "This simulation has not finished yet.")
    stored = (_folder(site, simulation_id) / _RESULT).read_bytes()
    return TypeAdapter(lab.Result).validate_json(stored)


def delete_simulation(site: Site, simulation_id: int) -> None:
    """One that is running stops when it next reports its progress."""
    get_simulation(site, simulation_id)
    with site.db.write() as connection:
        connection.execute(delete(jobs).filter_by(id=simulation_id))
    _discard_files(site, simulation_id)


def run_simulation(site: Site, job: Job) -> None:
    folder = _folder(site, job.id)
    if not (folder / _RESULT).exists():
        if not (folder / _UPLOAD).exists():
            raise Invalid(LOST)
        (folder / _SCRATCH).mkdir(exist_ok=True)
        draft = folder / _SCRATCH / _RESULT
        draft.write_bytes(orjson.dumps(_simulate(site, job, folder)))
        draft.replace(folder / _RESULT)
    (folder / _UPLOAD).unlink(missing_ok=True)
    with suppress(FileNotFoundError):
        shutil.rmtree(folder / _SCRATCH)


def fail_simulation(site: Site, job: Job, message: str) -> None:
    _discard_files(site, job.id)


def _simulate(site: Site, job: Job, folder: Path) -> lab.Result:
    options = TypeAdapter(ReadOptions).validate_python(job.payload["options"])
    try:
        return lab.simulate(
            lab.read_corpus(folder / _UPLOAD, job.payload["filename"], options),
            lab.Plan(**job.payload["plan"]),
            site.config.encoder,
            partial(job.report, site.db),
            scratch=folder / _SCRATCH,
        )
    except lab.LabProblem as problem:
        raise Invalid(str(problem)) from problem


def _simulation(site: Site, row: Row[Any]) -> Simulation:
    is_lost = row.state == "done" and not (_folder(site, row.id) / _RESULT).exists()
    return Simulation(
        row.id,
        row.payload["filename"],
        lab.Plan(**row.payload["plan"]),
        "failed" if is_lost else row.state,
        row.progress,
        LOST if is_lost else row.error,
        row.created_at,
    )


def _root(site: Site) -> Path:
    return site.config.data_dir / "simulations"


def _folder(site: Site, simulation_id: int) -> Path:
    return _root(site) / str(simulation_id)


def _discard_files(site: Site, simulation_id: int) -> None:
    shutil.rmtree(_folder(site, simulation_id), ignore_errors=True)
