"""`plan`: what a study will take, before anything is spent."""

import os
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from whostopped.api.blocking import wait_for
from whostopped.api.studies import StudyLike, kit_of
from whostopped.core.plan import Counts
from whostopped.report import terminal
from whostopped.report.page import Style
from whostopped.report.plan import page_of
from whostopped.runner.planning import Planner
from whostopped.store import Run
from whostopped.store.schema import DATABASE


@dataclass(frozen=True)
class Plan(Counts):
    def report(self, *, width: int = 80, color: bool = False) -> str:
        return terminal.write(page_of(self), Style(width=width, color=color))


def plan(study: StudyLike = None, out: str | os.PathLike[str] | None = None) -> Plan:
    """Count trials, calls and likely cost, with no call and no key. With `out`, count what that run still lacks."""

    async def count() -> Plan:
        async with kit_of(study) as kit:
            begun = out is not None and Path(out, DATABASE).exists()
            with Run(Path(out)) if out and begun else nullcontext() as store:
                return Plan(**vars(await Planner(kit, store).count()))

    return wait_for(count())
