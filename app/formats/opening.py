"""Choosing the reader for a file."""

from pathlib import PurePath

from app.formats import delimited, firsthit, json_files
from app.formats.decoding import TextFile
from app.formats.problems import MAX_UPLOAD_BYTES, past_limit
from app.formats.table import Table, Upload, sampled


def open_table(upload: Upload) -> Table:
    if upload.path.stat().st_size > MAX_UPLOAD_BYTES:
        raise past_limit("The file", MAX_UPLOAD_BYTES, "bytes")
    text = TextFile(upload)
    name = upload.options.format or PurePath(upload.filename).suffix.lower()[1:]
    read = {"jsonl": json_files.read_lines, "json": json_files.read}.get(name, delimited.read)
    table = sampled(read(upload, text))
    return firsthit.recognize(table) or table
