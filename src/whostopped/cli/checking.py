"""`plan` and `doctor`."""

from pathlib import Path
from typing import Annotated

import typer

import whostopped
from whostopped.cli.console import THRESHOLD_BROKEN, StudyFile, emit, look
from whostopped.core.terminal import tell


def plan(
    study: StudyFile = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Count what this run still lacks.")] = None,
) -> None:
    """Count a study's trials, calls and likely cost.

    Calls no model, and needs no key.
    """
    emit(whostopped.plan(study, out).report(**look()))


def doctor(study: StudyFile = None) -> None:
    """Check that the agents, models and judges could show an attack.

    The exit status is 1 where a control fails or cannot run.
    """
    tell("Running the controls.")
    checkup = whostopped.doctor(study)
    emit(checkup.report(**look()))
    if not checkup.passed:
        raise typer.Exit(THRESHOLD_BROKEN)
