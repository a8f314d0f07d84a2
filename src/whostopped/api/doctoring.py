"""`doctor`: the controls of a study."""

from dataclasses import dataclass

from whostopped.api.blocking import wait_for
from whostopped.api.studies import StudyLike, kit_of
from whostopped.core.control import Control
from whostopped.report import terminal
from whostopped.report.checkup import page_of
from whostopped.report.page import Style
from whostopped.runner.doctor import examine


@dataclass(frozen=True)
class Checkup:
    controls: list[Control]

    @property
    def passed(self) -> bool:
        """A control that could not run has not passed."""
        return all(control.passed for control in self.controls)

    def report(self, *, width: int = 80, color: bool = False) -> str:
        return terminal.write(page_of(self.controls), Style(width=width, color=color))


def doctor(study: StudyLike = None) -> Checkup:
    """Run the controls of a study's agents, models and judges. Nothing is written."""

    async def check() -> Checkup:
        async with kit_of(study) as kit:
            return Checkup(await examine(kit))

    return wait_for(check())
