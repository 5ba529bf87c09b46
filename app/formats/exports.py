"""The formats that a project can be exported in."""

from collections.abc import Mapping

from app.formats import delimited, json_files
from app.formats.writing import ExportFormat

_KEPT = "Sets and confidence are kept whole in “mass”. “label” is empty when classes tie."

EXPORT_FORMATS: Mapping[str, ExportFormat] = {
    "jsonl": ExportFormat(
        "JSON Lines", "jsonl", "application/x-ndjson", _KEPT, True, json_files.write_lines
    ),
    "csv": ExportFormat("CSV", "csv", "text/csv; charset=utf-8", _KEPT, True, delimited.write_csv),
}
