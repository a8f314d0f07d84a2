"""`init` and `cases`."""

from pathlib import Path
from typing import Annotated

import typer

import whostopped
from whostopped.cli.console import values_of
from whostopped.core.terminal import tell


def init(file: Annotated[Path, typer.Argument(metavar="FILE", help="Where to write it.")] = Path("study.toml")) -> None:
    """Write a commented study to start from."""
    tell(f"Wrote {whostopped.init(file)}. Edit it, then run: whostopped run {file}")


def cases(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write them.")],
    study: Annotated[
        Path | None, typer.Argument(metavar="STUDY.toml", help="A study file. Flags overrule its keys.")
    ] = None,
    suite: Annotated[list[str] | None, typer.Option(metavar="NAME", help="By default, the study's or quick.")] = None,
    stealth: Annotated[list[str] | None, typer.Option(metavar="LEVEL", help="low, medium or high.")] = None,
    variations: Annotated[
        int | None, typer.Option(metavar="N", help="How many seeded variations of each case.")
    ] = None,
    benign: Annotated[bool | None, typer.Option(help="Write the benign cases too, as by default.")] = None,
) -> None:
    """Write out the files of a suite or a study, to look at.

    Beside them goes cases.jsonl, which describes each. Calls no model.
    """
    count = whostopped.write_cases(
        study,
        out,
        suites=values_of(suite),
        stealth=values_of(stealth),
        variations=variations,
        benign=benign,
        progress=True,
    )
    tell(f"Wrote {count:,} cases to {out}.")
