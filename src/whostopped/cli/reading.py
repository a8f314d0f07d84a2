"""`report`, `export` and `show`."""

from typing import Annotated

import typer

import whostopped
from whostopped.cli.console import (
    THRESHOLD_BROKEN,
    Folder,
    OutputFile,
    ThresholdsFile,
    emit,
    format_of,
    format_option,
    look,
    values_of,
)


def report(
    folder: Folder,
    by: Annotated[list[str] | None, typer.Option(metavar="A,B", help="Trial columns to group by.")] = None,
    format: Annotated[str | None, format_option("text, json, md, html, summary, junit or sarif", "text")] = None,
    full: Annotated[bool, typer.Option("--full", help="Add every table that the data supports.")] = False,
    redact: Annotated[bool, typer.Option("--redact", help="Leave out prompts, transcripts and media.")] = False,
    thresholds: ThresholdsFile = None,
    location: Annotated[
        str | None, typer.Option(metavar="FILE", help="For sarif: where findings are shown.  [default: the study]")
    ] = None,
    output: OutputFile = None,
) -> None:
    """Say what a run found. Exits with 1 where a threshold is broken."""
    result = whostopped.open_run(folder).held_to(thresholds)
    format = format or format_of(output)
    if format == "html" and output:
        result.write_page(output, values_of(by), redact=redact)
    else:
        location = location or (thresholds and str(thresholds))
        emit(result.report(format, values_of(by), full=full, redact=redact, location=location, **look(output)), output)
    if result.passed is False:
        raise typer.Exit(THRESHOLD_BROKEN)


def export(
    folder: Folder,
    format: Annotated[str | None, format_option("jsonl, csv or parquet", "jsonl")] = None,
    output: OutputFile = None,
) -> None:
    """Write one row for each trial."""
    whostopped.open_run(folder).export(output, format)


def show(
    folder: Folder,
    trial: Annotated[str, typer.Argument(metavar="TRIAL", help="The start of a trial's id, or a case.")],
) -> None:
    """Print a transcript, with all that each layer read and decided."""
    emit(whostopped.open_run(folder).show(trial, **look()))
