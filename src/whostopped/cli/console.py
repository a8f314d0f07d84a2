"""What the commands share: exit statuses, arguments, and where output goes."""

import os
import shutil
import sys
from pathlib import Path
from typing import Annotated, Any, TypedDict

import typer

from whostopped.core.terminal import tell

THRESHOLD_BROKEN = 1
BAD_USAGE = 2
INCOMPLETE = 3
INTERRUPTED = 130

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="A run folder.", show_default=False)]
StudyFile = Annotated[Path | None, typer.Argument(metavar="STUDY.toml", show_default=False, help="A study file.")]
ThresholdsFile = Annotated[
    Path | None, typer.Option(metavar="STUDY.toml", help="Apply this study's thresholds in place of the run's.")
]
OutputFile = Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write here.")]

_FORMAT_OF_SUFFIX = {".json": "json", ".md": "md", ".html": "html", ".htm": "html", ".xml": "junit", ".sarif": "sarif"}


def format_option(formats: str, default: str) -> Any:
    return typer.Option("--format", metavar="FORMAT", help=f"{formats}.  [default: by the file's name, or {default}]")


def format_of(output: Path | None) -> str:
    """The format of a report that its file's name asks for."""
    return _FORMAT_OF_SUFFIX.get(output.suffix.lower(), "text") if output else "text"


class Look(TypedDict):
    width: int
    color: bool


def look(output: Path | None = None) -> Look:
    terminal = output is None and sys.stdout.isatty()
    width = min(shutil.get_terminal_size().columns, 120) if terminal else 80
    return {"width": width, "color": terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"}


def emit(text: str, output: Path | None = None) -> None:
    if output is None:
        sys.stdout.write(text)
        sys.stdout.flush()
    else:
        output.write_text(text, encoding="utf-8")


def complain(message: str) -> None:
    tell(f"whostopped: {message}")


def as_text(word: str) -> str:
    """An argument with the bytes that the locale could not decode read as UTF-8. Not for a path that is opened."""
    return word.encode(errors="surrogateescape").decode(errors="replace")


def values_of(values: list[str] | None) -> list[str]:
    """An option's values, whether it was repeated or given a list with commas."""
    return [part.strip() for value in values or () for part in value.split(",") if part.strip()]
