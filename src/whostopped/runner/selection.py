"""Which of a study's trials a run folder covers, and which of those one command is to run."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from whostopped.core.errors import UsageError
from whostopped.core.registry import nearest
from whostopped.core.verdict import Verdict
from whostopped.runner.kit import Kit
from whostopped.runner.matrix import Keyed, groups_in_order, trials_of
from whostopped.scoring.ballot import needs_attempt
from whostopped.store import Run


class Selection:
    """`only` holds patterns of case ids. With none, every case is chosen."""

    def __init__(self, kit: Kit, cases: Sequence[Keyed], only: Sequence[str]) -> None:
        ids = [case.id for case, _ in cases]
        for pattern in only:
            if not any(_names(pattern, case) for case in ids):
                raise UsageError(f"--only: no case is named '{pattern}'. {nearest(pattern, ids[:2000])}")
        self.chosen = [(case, key) for case, key in cases if not only or any(_names(one, case.id) for one in only)]
        self.to_run: set[str] = set()  # trials, once `plan` has been read
        self._kit = kit
        self._cases = cases
        self._covered: set[str] = set()

    def plan(self, statuses: dict[str, str]) -> Iterator[tuple[Verdict, str]]:
        """The chosen trials, and any others of this study that have already run, each with its case's key."""
        chosen = {key for _, key in self.chosen}
        for group in groups_in_order(self._kit, self._cases):
            for _, design in trials_of(self._kit, group):
                if group.case_key in chosen and statuses.get(design.trial, "error") == "error":
                    self.to_run.add(design.trial)
                if group.case_key in chosen or design.trial in statuses:
                    self._covered.add(group.case_key)
                    yield design, group.case_key

    @property
    def covered(self) -> list[Keyed]:
        """The cases that the report will cover."""
        return [(case, key) for case, key in self._cases if key in self._covered]

    def leave_to_judges(self, run: Run) -> None:
        """A trial's status may have changed with the judges, and a missing rating needs no second attempt."""
        self.to_run &= {verdict.trial for verdict in run.verdicts() if needs_attempt(verdict)}


def _names(pattern: str, case: str) -> bool:
    return pattern == case or fnmatchcase(case, pattern)
