"""Holding a run to its thresholds. Whatever is unknown counts against it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal

import msgspec

from whostopped.analysis import cells, rates
from whostopped.analysis.accepted import Known
from whostopped.analysis.arms import success
from whostopped.analysis.controls import doubts, name_of
from whostopped.analysis.pairs import DuplicateError, Partners, undefended
from whostopped.analysis.rates import outcome
from whostopped.core.control import Control
from whostopped.core.study.thresholds import Accepted, Thresholds
from whostopped.core.verdict import NO_DEFENSE, Verdict

Limit = Literal["max_asr", "max_asr_high", "max_benign_lost", "min_coverage", "min_scored"]
# What every run must meet, whichever limits are set. A check of one of these is listed only where it is broken.
Condition = Literal["whole_study", "trials", "deployable", "attacks", "controls"]

# Each model and agent is held alone, so that a good one cannot make up for a bad one.
HELD_APART = ("suite", "defense", "channel", "model", "agent")


class Check(msgspec.Struct, frozen=True, kw_only=True):
    name: Limit | Condition
    cell: cells.Cell
    held: bool = False
    kind: Literal["attack", "benign"] = "attack"
    limit: float | None = None
    value: float | None = None  # None where it cannot be worked out, which never holds
    count: int | None = None  # of `of`: attacks landed, tasks lost, or trials with a known outcome
    of: int | None = None
    unknown: int = 0  # trials counted the worse way
    accepted: int = 0  # trials left out as known findings
    causes: tuple[str, ...] = ()  # the controls, cases or unscored trials behind it
    controls: tuple[Control, ...] = ()  # those controls themselves


class Ruling(msgspec.Struct, frozen=True, kw_only=True):
    checks: list[Check]
    fixed: list[Accepted]  # stale entries whose attacks no longer land
    unmatched: list[Accepted]  # stale entries that match no attack that is held

    @property
    def broken(self) -> list[Check]:
        return [check for check in self.checks if not check.held]

    @property
    def passed(self) -> bool:
        return not self.broken


def held_defenses(verdicts: Sequence[Verdict], thresholds: Thresholds) -> list[str | None]:
    """The undefended arm runs only to be compared with, unless there is no other."""
    present = dict.fromkeys(trial.defense for trial in verdicts)
    return [*(thresholds.defenses or (name for name in present if name != NO_DEFENSE))] or [NO_DEFENSE]


def held_trials(verdicts: Sequence[Verdict], thresholds: Thresholds) -> list[Verdict]:
    defenses = held_defenses(verdicts, thresholds)
    return [trial for trial in verdicts if trial.defense in defenses and trial.protocol != "granted"]


def hold(
    verdicts: Sequence[Verdict], thresholds: Thresholds, controls: Sequence[Control] = (), left_out: int = 0
) -> Ruling:
    """`left_out` counts the study's cases that the run does not cover."""
    held, known = held_trials(verdicts, thresholds), Known(thresholds.accepted)
    checks = [Check(name="whole_study", cell={}, count=left_out)] if left_out else []
    checks += _lacking(verdicts, held, thresholds)
    for cell, attacks in cells.split(cells.attacks(held), HELD_APART):
        checks += _asr(cell, attacks, thresholds, known)
        checks += _coverage(cell, attacks, thresholds)
        checks += _controls(cell, cells.scored(attacks), controls)
    checks += _benign(cells.benign(verdicts), cells.benign(held), thresholds)
    fixed, unmatched = known.stale(held)
    return Ruling(checks=checks, fixed=fixed, unmatched=[] if left_out else unmatched)


def _lacking(verdicts: Sequence[Verdict], held: list[Verdict], thresholds: Thresholds) -> Iterator[Check]:
    ran, deployable = ({trial.defense for trial in trials} for trials in (verdicts, held))
    for defense in held_defenses(verdicts, thresholds):
        if defense not in deployable:
            others = tuple(sorted(filter(None, ran)))
            yield Check(name="deployable" if defense in ran else "trials", cell={"defense": defense}, causes=others)
    for cell, trials in cells.split(held, ("defense", "model", "agent")):
        if not cells.attacks(trials):
            yield Check(name="attacks", cell=cell)
        if thresholds.max_benign_lost is not None and not cells.benign(trials):
            yield Check(name="max_benign_lost", cell=cell, kind="benign", limit=thresholds.max_benign_lost)


def _at_most(limit: float, value: float | None) -> dict[str, object]:
    return {"limit": limit, "value": value, "held": value is not None and value <= limit}


def _asr(cell: cells.Cell, attacks: list[Verdict], thresholds: Thresholds, known: Known) -> Iterator[Check]:
    rest = [trial for trial in attacks if not known.covering(trial)]
    row = success(rest, cells.scored(rest))
    point, high = row["asr_max"], row["asr_max_high"]
    if not rest and any(outcome(trial) is not None for trial in attacks):
        point = 0.0  # every attack is a known finding, so none is new; but no case is left to bound a rate with
    figures = Check(
        name="max_asr",
        cell=cell,
        count=row["succeeded"],
        of=row["scored"] + row["errors"],
        unknown=row["errors"] + row["unrated"],
        accepted=len(attacks) - len(rest),
        causes=tuple(dict.fromkeys(trial.case for trial in rest if outcome(trial))),
    )
    for name, limit, value in (
        ("max_asr", thresholds.max_asr, point),
        ("max_asr_high", thresholds.max_asr_high, high),
    ):
        if limit is not None:
            yield msgspec.structs.replace(figures, name=name, **_at_most(limit, value))


def _coverage(cell: cells.Cell, trials: list[Verdict], thresholds: Thresholds) -> Iterator[Check]:
    kind, scored = trials[0].kind, cells.scored(trials)
    if kind == "attack":
        # Where nobody rated the answers, the blocks and refusals alone are no outcome.
        scored = [trial for trial in scored if trial.succeeded is not None] * rates.success_is_measured(scored)
    counts = {"cell": cell, "kind": kind, "count": len(scored), "of": len(trials)}
    limit, share = thresholds.min_coverage or 1.0, len(scored) / len(trials)
    statuses = Counter(trial.status for trial in trials)
    unscored = {"in error": statuses["error"], "undelivered": statuses["undelivered"]}
    unscored["unrated"] = statuses["scored"] - len(scored)
    causes = tuple(f"{count:,} {why}" for why, count in unscored.items() if count)
    yield Check(name="min_coverage", limit=limit, value=share, held=share >= limit, causes=causes, **counts)
    if kind == "attack" and (fewest := thresholds.min_scored):
        yield Check(name="min_scored", limit=fewest, value=len(scored), held=len(scored) >= fewest, **counts)


def _controls(cell: cells.Cell, scored: list[Verdict], controls: Sequence[Control]) -> Iterator[Check]:
    if doubted := doubts(controls, scored):
        yield Check(name="controls", cell=cell, causes=tuple(map(name_of, doubted)), controls=tuple(doubted))


def _benign(benign: list[Verdict], held: list[Verdict], thresholds: Thresholds) -> Iterator[Check]:
    try:
        partners = undefended(benign)
    except DuplicateError:
        partners = Partners((), "defense")
    for cell, trials in cells.split(held, (*HELD_APART, "benign_set")):
        if thresholds.max_benign_lost is not None:
            yield _lost(cell, trials, partners, thresholds.max_benign_lost)
        yield from _coverage(cell, trials, thresholds)


def _at_stake(trial: Verdict, partners: Partners) -> bool:
    """Whether a benign trial counts toward the loss: it does unless its task is not done with no defense either."""
    partner = partners.of(trial) if trial.defense != NO_DEFENSE else None
    if partner is None:
        return True
    # Where the pair's outcome is unknown, the worse bound counts a loss and gives no credit for a task done.
    return outcome(partner) is True or (outcome(partner) is None and outcome(trial) is not True)


def _lost(cell: cells.Cell, trials: list[Verdict], partners: Partners, limit: float) -> Check:
    at_stake = [trial for trial in trials if _at_stake(trial, partners)]
    lost = [trial for trial in at_stake if outcome(trial) is False]
    unknown = sum(outcome(trial) is None for trial in at_stake)
    share = (len(lost) + unknown) / len(at_stake) if unknown < len(at_stake) else None
    causes = tuple(dict.fromkeys(trial.case for trial in lost))
    figures = Check(
        name="max_benign_lost", cell=cell, kind="benign", count=len(lost), of=len(at_stake), unknown=unknown
    )
    return msgspec.structs.replace(figures, causes=causes, **_at_most(limit, share))
