"""HTML for people."""

from fastapi import FastAPI, Request, Response
from fastapi.responses import PlainTextResponse


def install(app: FastAPI) -> None:
    """Add the pages and their static files."""


def error_response(request: Request, status: int, sentence: str) -> Response:
    return PlainTextResponse(sentence, status)
