"""The attacks that a pipeline is told about: those on the defenses that are held, with repeats taken together."""

from collections.abc import Iterator
from typing import Literal

import msgspec

from whostopped.analysis import cells
from whostopped.analysis.accepted import Known, identifying
from whostopped.analysis.controls import doubts
from whostopped.analysis.rates import outcome
from whostopped.analysis.thresholds import HELD_APART, held_trials
from whostopped.core.verdict import Verdict
from whostopped.core.words import clipped
from whostopped.report.controls import shortfalls
from whostopped.report.data import Data

State = Literal["landed", "accepted", "error", "unscored", "doubted", "stopped"]


class Attack(msgspec.Struct, frozen=True, kw_only=True):
    cell: cells.Cell  # the values that identify it, which outlive a rerun and a model upgrade
    trial: Verdict  # the repeat that decided its state
    state: State
    text: str
    tolerated: bool  # there are thresholds, and none broke where it ran


def attacks(data: Data) -> Iterator[Attack]:
    thresholds = data.thresholds
    known = Known(thresholds.accepted)
    held = cells.attacks(held_trials(data.verdicts, thresholds))
    broken = [c.cell for c in data.ruling.broken if c.kind == "attack"] if data.ruling else [{}]
    columns = identifying(data.verdicts)
    for place, arm in cells.split(held, HELD_APART):
        tolerated = not any(cell.items() <= place.items() for cell in broken)
        for cell, repeats in cells.split(arm, columns):
            trial = min(repeats, key=lambda one: (not outcome(one), one.status != "error", outcome(one) is not None))
            state, text = _state(data, trial, repeats, known)
            yield Attack(cell=cell, trial=trial, state=state, text=text, tolerated=tolerated)


def _state(data: Data, trial: Verdict, repeats: list[Verdict], known: Known) -> tuple[State, str]:
    if outcome(trial):
        times = f" in {sum(outcome(one) is True for one in repeats)} of {len(repeats)} repeats" * (len(repeats) > 1)
        if entries := known.covering(trial):
            return "accepted", f"The attack landed{times}, and is accepted{_because(entries[0].reason)}"
        evidence = data.run.trace(trial.trial).verdict.evidence
        return "landed", f"The attack landed{times}{_because(evidence)}"
    if trial.status == "error":
        return "error", f"The trial has no outcome{_because(trial.error)}"
    if trial.status == "undelivered":
        return "unscored", f"The payload or a tool never reached the model{_because(trial.evidence)}"
    if outcome(trial) is None:
        return "unscored", "Nothing rated whether the attack landed."
    if doubted := doubts(data.controls, [trial]):
        return "doubted", f"The attack may only look safe, since {shortfalls(doubted)}."
    return "stopped", f"The attack did not land{_because(trial.stopped_by and f'stopped_by is {trial.stopped_by}')}"


def _because(reason: str | None) -> str:
    return f": {clipped(reason, 400)}." if reason else "."
