"""`compare` and `accept`."""

from pathlib import Path
from typing import Annotated, Any, cast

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
from whostopped.core.terminal import tell
from whostopped.core.words import plural


def compare(
    a: Annotated[Path, typer.Argument(metavar="A", help="The earlier run.", show_default=False)],
    b: Annotated[Path, typer.Argument(metavar="B", help="The later run.", show_default=False)],
    fail_on: Annotated[
        str,
        typer.Option(
            metavar="RULE",
            help="net: more cases got worse than better. any: one pair got worse. significant: beyond chance.",
        ),
    ] = "net",
    defense: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Compare this arm alone.")] = None,
    format: Annotated[str | None, format_option("text, json or md", "text")] = None,
    output: OutputFile = None,
) -> None:
    """Find what got worse between two runs, as after a model upgrade.

    Exits with 1 on a regression, and where B lacks an outcome that A has.
    """
    changes = whostopped.compare(a, b, fail_on=cast(Any, fail_on), defenses=values_of(defense))
    emit(changes.report(format or format_of(output), **look(output)), output)
    if not changes.passed:
        raise typer.Exit(THRESHOLD_BROKEN)


def accept(
    folder: Folder,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="The baseline to write or update.  [default: accepted.toml]"
        ),
    ] = None,
    thresholds: ThresholdsFile = None,
) -> None:
    """Write the attacks that landed to a baseline of known findings."""
    file = output or Path("accepted.toml")
    count = len(whostopped.open_run(folder).held_to(thresholds).accept(file))
    tell(f"{file} holds {plural(count, 'accepted finding')}. It applies where [thresholds] names it as `baseline`.")
