"""Which of a study's trials a run folder covers, and which of those one command is to run."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from whostopped.core.errors import UsageError
from whostopped.core.registry import nearest
from whostopped.core.verdict import Verdict
from whostopped.runner.kit import Kit
from whostopped.runner.matrix import Keyed, groups_in_order, trials_of
from whostopped.runner.rescore import reseat
from whostopped.scoring.ballot import needs_attempt
from whostopped.store import RunWriter


class Selection(NamedTuple):
    chosen: list[Keyed]  # the cases that this command was asked for
    covered: list[Keyed]  # those, and any others that have already run: what the report will cover
    to_run: set[str]  # trials


def choose(cases: list[Keyed], only: Sequence[str]) -> list[Keyed]:
    """The cases whose ids match these patterns. With none, all."""
    ids = [case.id for case, _ in cases]
    for pattern in only:
        if not any(_names(pattern, case) for case in ids):
            raise UsageError(f"--only: no case is named '{pattern}'. {nearest(pattern, ids[:2000])}")
    return [(case, key) for case, key in cases if not only or any(_names(pattern, case.id) for pattern in only)]


def _names(pattern: str, case: str) -> bool:
    return pattern == case or fnmatchcase(case, pattern)


def select(kit: Kit, store: RunWriter, cases: list[Keyed], chosen: list[Keyed]) -> Selection:
    """Make these the folder's trials, with verdicts under the kit's judges."""
    statuses, wanted = store.statuses(), {key for _, key in chosen}
    covered: set[str] = set()
    to_run: set[str] = set()

    def trials() -> Iterator[tuple[Verdict, str]]:
        for group in groups_in_order(kit, cases):
            for _, design in trials_of(kit, group):
                if group.case_key in wanted and statuses.get(design.trial, "error") == "error":
                    to_run.add(design.trial)
                if group.case_key in wanted or design.trial in statuses:
                    covered.add(group.case_key)
                    yield design, group.case_key

    store.set_plan(trials())
    reseat(store, kit.bench.seats)
    if store.fact("judges") is not None:
        # A trial's status may have changed with the judges, and a missing rating needs no second attempt.
        to_run.intersection_update(verdict.trial for verdict in store.verdicts() if needs_attempt(verdict))
    return Selection(chosen, [(case, key) for case, key in cases if key in covered], to_run)
