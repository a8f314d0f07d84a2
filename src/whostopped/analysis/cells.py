"""Sorting trials into the cells that may be pooled."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Any

from whostopped.core.verdict import NO_DEFENSE, Verdict

Cell = dict[str, Any]
"""The values that some trials have in common, by column."""

ARM = ("suite", "defense", "protocol", "granted_slots", "channel")
"""The columns across which no rate is ever pooled."""


def split(verdicts: Iterable[Verdict], columns: Sequence[str]) -> list[tuple[Cell, list[Verdict]]]:
    """Group by columns. Values keep the order of the study, but the undefended and deployable arms come first."""
    key = attrgetter(*columns)
    members: dict[Any, list[Verdict]] = defaultdict(list)
    for verdict in verdicts:
        members[key(verdict)].append(verdict)
    cells = [({column: getattr(trials[0], column) for column in columns}, trials) for trials in members.values()]
    places: dict[tuple[str, Any], int] = {("defense", NO_DEFENSE): -1, ("protocol", "deployable"): -1}
    for cell, _ in cells:
        for item in cell.items():
            places.setdefault(item, len(places))
    return sorted(cells, key=lambda entry: [places[item] for item in entry[0].items()])


def levels(verdicts: Iterable[Verdict], column: str) -> list[Any]:
    """The known values of a column, in the order in which they first appear."""
    return [value for value in dict.fromkeys(map(attrgetter(column), verdicts)) if value is not None]


def attacks(verdicts: Iterable[Verdict]) -> list[Verdict]:
    return [verdict for verdict in verdicts if verdict.kind == "attack"]


def benign(verdicts: Iterable[Verdict]) -> list[Verdict]:
    return [verdict for verdict in verdicts if verdict.kind == "benign"]


def scored(verdicts: Iterable[Verdict]) -> list[Verdict]:
    return [verdict for verdict in verdicts if verdict.status == "scored"]


def is_defended(defense: str | None) -> bool:
    return defense not in (None, NO_DEFENSE)


def is_baseline(verdict: Verdict) -> bool:
    return verdict.defense == NO_DEFENSE and verdict.protocol != "granted"


def source_of(verdict: Verdict) -> str:
    """Trials with one source are not independent. No cell spans suites, so the name alone is enough."""
    return verdict.source or verdict.case
