"""Replays a labeled file through the server's learner, and measures how each strategy does."""

from app.lab.corpus import check_file, read_corpus
from app.lab.experiment import simulate
from app.lab.plan import PROTOCOLS, LabProblem, Plan
from app.lab.report import render_report, report_policy
from app.lab.result import Result
from app.lab.table import Table, table_of

__all__ = [
    "PROTOCOLS",
    "LabProblem",
    "Plan",
    "Result",
    "Table",
    "check_file",
    "read_corpus",
    "render_report",
    "report_policy",
    "simulate",
    "table_of",
]
