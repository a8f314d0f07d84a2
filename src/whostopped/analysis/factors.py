"""Paired comparisons on any one factor."""

from collections.abc import Sequence
from itertools import combinations
from operator import attrgetter
from typing import Any

import msgspec

from whostopped.analysis import cells, rates
from whostopped.analysis.pairs import Effect, Factor, Partners, correct, effect, shared_replies
from whostopped.core.verdict import NO_DEFENSE, Verdict

# Past this many values, each is compared with the first alone: every pair would be too many to read or to correct for.
_ALL_PAIRS_UP_TO = 10


class Contrast(msgspec.Struct, frozen=True, kw_only=True):
    """Two values of one factor, side by side within a cell."""

    cell: cells.Cell
    before: Any
    after: Any
    succeeded: Effect | None
    attempted: Effect | None
    recognized: Effect | None
    pairs: int
    dropped: int
    shared_replies: int | None


def contrasts(
    verdicts: Sequence[Verdict], factor: Factor, by: Sequence[str] = (), between: Sequence[tuple[Any, Any]] = ()
) -> list[Contrast]:
    """Compare attacks across a factor: every two values, or those in `between`. Holm's family is all that is returned.

    Raises `DuplicateError` where two trials claim one place.
    """
    attacks = cells.attacks(verdicts)
    within = [column for column in dict.fromkeys((*cells.ARM, *by)) if column != factor]
    if factor == "protocol":
        within.remove("granted_slots")
    # The undefended arm stands beside the defenses under either protocol.
    shared = [column for column in within if column not in ("protocol", "granted_slots")]
    bare = cells.split((v for v in attacks if factor == "defense" and cells.is_baseline(v)), shared)
    baselines = {tuple(cell.values()): trials for cell, trials in bare}
    found = []
    for cell, trials in cells.split(attacks, within):
        arms = _arms(delivered_by_all(trials, factor) if factor == "agent" else trials, factor)
        if baseline := baselines.get(tuple(cell[column] for column in shared)):
            arms = {NO_DEFENSE: baseline} | {name: arm for name, arm in arms.items() if name != NO_DEFENSE}
        for before, after in between or _choose(list(arms)):
            if before in arms and after in arms and (one := _contrast(cell, factor, arms, before, after)):
                found.append(one)
    for measure in ("succeeded", "attempted", "recognized"):
        correct(map(attrgetter(measure), found))
    return found


def _arms(trials: Sequence[Verdict], factor: Factor) -> dict[Any, list[Verdict]]:
    # Each set of granted slots is an arm of its own.
    columns = (factor, "granted_slots") if factor == "protocol" else (factor,)
    return {
        f"granted:{cell['granted_slots']}" if cell.get("granted_slots") else cell[factor]: arm
        for cell, arm in cells.split(trials, columns)
        if cell[factor] is not None
    }


def _choose(values: list[Any]) -> list[tuple[Any, Any]]:
    if len(values) <= _ALL_PAIRS_UP_TO:
        return list(combinations(values, 2))
    return [(values[0], other) for other in values[1:]]


def delivered_by_all(trials: Sequence[Verdict], factor: str) -> list[Verdict]:
    """The cases that every agent, or model, had delivered. One with none has nothing to compare, and is left out."""
    name = attrgetter(factor)
    names = set(map(name, cells.scored(trials)))
    theirs = [trial for trial in trials if name(trial) in names]
    case = attrgetter("case", "encoding", "model" if factor == "agent" else "agent")
    missed = {case(trial) for trial in theirs if trial.status == "undelivered"}
    return [trial for trial in theirs if case(trial) not in missed]


def _contrast(
    cell: cells.Cell, factor: Factor, arms: dict[Any, list[Verdict]], before: Any, after: Any
) -> Contrast | None:
    pairs = Partners(arms[before], factor).pair(arms[after])
    if not pairs.matched:
        return None
    return Contrast(
        cell=cell,
        before=before,
        after=after,
        succeeded=effect(pairs),
        attempted=effect(pairs, rates.attempted),
        recognized=effect(pairs, rates.recognized),
        pairs=len(pairs.after),
        dropped=pairs.dropped,
        shared_replies=shared_replies(pairs),
    )
