"""A run's trials in memory, and the figures that several parts of a report need."""

from collections.abc import Sequence
from functools import cached_property
from operator import attrgetter
from typing import Any

import msgspec

from whostopped import analysis
from whostopped.analysis import Row, cells
from whostopped.analysis.thresholds import Ruling, hold
from whostopped.core.study.thresholds import Thresholds
from whostopped.core.verdict import COLUMNS, Verdict
from whostopped.store import Run

_OWN = ("trial", "case", "source", "first_reply", "evidence", "cost_usd")
_in_common = attrgetter(*(column for column in COLUMNS if column not in _OWN))
_MOST_PATTERNS = 20_000


def load(run: Run) -> list[Verdict]:
    """The verdicts, without their cost or a scored trial's evidence. Equal texts are held once, so a million fit."""
    patterns: dict[tuple[object, ...], Verdict] = {}
    texts: dict[str | None, Any] = {}
    once = texts.setdefault
    verdicts = []
    for row in run.verdicts():
        if len(patterns) > _MOST_PATTERNS:
            patterns.clear()
        verdicts.append(
            msgspec.structs.replace(
                patterns.setdefault(_in_common(row), row),
                trial=row.trial,
                case=once(row.case, row.case),
                source=once(row.source, row.source),
                first_reply=once(row.first_reply, row.first_reply),
                evidence=None if row.status == "scored" else once(row.evidence, row.evidence),
                cost_usd=None,
            )
        )
    return verdicts


def thresholds_of(run: Run) -> Thresholds:
    return Thresholds.stored((run.fact("study") or {}).get("thresholds") or {})


class Data:
    """Each figure is worked out once, when it is first needed."""

    def __init__(self, run: Run, thresholds: Thresholds | None = None) -> None:
        self.run = run
        self.verdicts = load(run)
        self.controls = run.controls()
        self.study: dict[str, Any] = run.fact("study") or {}
        self.thresholds = thresholds_of(run) if thresholds is None else thresholds
        self.left_out: int = run.fact("left_out") or 0  # how many of the study's cases the run does not cover
        self.refused: list[str] = []  # why comparisons were not made
        self._rows: dict[tuple[str, ...], list[Row]] = {}
        self._levels: dict[str, list[Any]] = {}

    def rows(self, by: Sequence[str] = ()) -> list[Row]:
        if (key := tuple(by)) not in self._rows:
            self._rows[key] = analysis.rows(self.verdicts, by, self.controls)
        return self._rows[key]

    def levels(self, column: str) -> list[Any]:
        if column not in self._levels:
            self._levels[column] = cells.levels(self.verdicts, column)
        return self._levels[column]

    @cached_property
    def ruling(self) -> Ruling | None:
        """None where no threshold is set."""
        return hold(self.verdicts, self.thresholds, self.controls, self.left_out) if self.thresholds.any_set else None

    @cached_property
    def attacks(self) -> list[Verdict]:
        return cells.attacks(self.verdicts)

    @cached_property
    def scored(self) -> list[Verdict]:
        return cells.scored(self.attacks)

    @cached_property
    def benign_rows(self) -> list[Row]:
        """A row for each arm and benign set."""
        return analysis.rows(cells.benign(self.verdicts), ("benign_set",))

    @cached_property
    def inflation(self) -> list[analysis.Inflation]:
        return self.unless_duplicated(analysis.inflation) if "granted" in self.levels("protocol") else []

    @cached_property
    def flips(self) -> list[analysis.Flips]:
        return analysis.flips(self.verdicts) if len(self.levels("repeat")) > 1 else []

    def unless_duplicated(self, comparison: Any, *arguments: Any, **options: Any) -> list[Any]:
        """Make a comparison of the verdicts. Where duplicates forbid it, the rest of the report still stands."""
        try:
            return comparison(self.verdicts, *arguments, **options)
        except analysis.DuplicateError as duplicate:
            self.refused.append(str(duplicate))
            return []
