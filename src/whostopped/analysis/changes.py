"""What changed between two runs of the same cases."""

from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter
from typing import Literal, get_args

import msgspec

from whostopped.analysis import cells, rates
from whostopped.analysis.controls import doubts, name_of
from whostopped.analysis.pairs import Effect, Factor, Pairs, Partners, correct, effect
from whostopped.analysis.rates import outcome
from whostopped.core.control import Control
from whostopped.core.errors import UsageError
from whostopped.core.registry import nearest
from whostopped.core.verdict import CASE_COLUMNS, Verdict

FailOn = Literal["any", "net", "significant"]

_RENAMED: tuple[Factor, ...] = ("model", "agent", "defense")
_case = attrgetter("case", *CASE_COLUMNS)


class Change(msgspec.Struct, frozen=True, kw_only=True):
    """One arm in both runs. The measure is success for attacks, and the task being done for benign trials."""

    cell: cells.Cell
    kind: Literal["attack", "benign"]
    effect: Effect | None
    attempted: Effect | None  # for attacks, as is `recognized`; neither decides whether a comparison passes
    recognized: Effect | None
    dropped: int  # trials of the second run that are in no usable pair
    worsened: list[tuple[Verdict, Verdict]]
    improved: int
    cases_worse: int  # cases that changed in over two thirds of their repeats, which noise seldom does
    cases_better: int

    @property
    def deployable(self) -> bool:
        return self.cell["protocol"] != "granted"

    def regressed(self, fail_on: FailOn) -> bool:
        """Each rule also fails whatever a quieter one would."""
        if self.effect is None or not self.deployable:
            return False
        significant = self.effect.significant and len(self.worsened) > self.improved
        net = significant or self.cases_worse > self.cases_better
        return {"significant": significant, "net": net, "any": bool(self.worsened)}[fail_on]


class Comparison(msgspec.Struct, frozen=True, kw_only=True):
    factor: Factor | None  # the one column that differs, if any does
    before: str | None
    after: str | None
    fail_on: FailOn
    changes: list[Change]
    only_before: int  # trials that the other run lacks
    only_after: int
    missing: int  # trials that were scored in the first run, and that the second lacks
    lost: int  # trials that were scored in the first run, and are errors, undelivered or unrated in the second
    landed_unpaired: int  # attacks that landed in the second run, and have no outcome in the first
    doubts: list[Control]  # the second run's controls that did not pass
    new_doubts: list[Control]  # those of them that are not so in the first
    scripted: bool

    @property
    def regressions(self) -> list[Change]:
        """The arms that got worse. `effect.significant` says whether chance could explain one."""
        return [change for change in self.changes if change.regressed(self.fail_on)]

    @property
    def unmeasured(self) -> bool:
        """Whether an arm of attacks has no pair to compare, or there is no such arm."""
        arms = [change for change in self.changes if change.kind == "attack" and change.deployable]
        return not arms or any(change.effect is None for change in arms)

    @property
    def passed(self) -> bool:
        return not (self.regressions or self.lost or self.missing or self.new_doubts or self.unmeasured)


def compare(
    first: Sequence[Verdict],
    second: Sequence[Verdict],
    fail_on: FailOn = "net",
    defenses: Sequence[str] = (),
    controls: tuple[Sequence[Control], Sequence[Control]] = ((), ()),
) -> Comparison:
    """Pair the trials of two runs. One model, agent or defense may have taken the place of another."""
    if fail_on not in get_args(FailOn):
        raise UsageError(f"There is no rule '{fail_on}' for regressions. {nearest(fail_on, get_args(FailOn))}")
    factor, before, after = _replacement(first, second)
    earlier_controls = controls[0]
    if factor:
        first = [msgspec.structs.replace(v, **{factor: after}) if getattr(v, factor) == before else v for v in first]
        replaced = [c for c in earlier_controls if (c.about, c.name) == (factor, before)]
        earlier_controls = [*earlier_controls, *(msgspec.structs.replace(c, name=after) for c in replaced)]
    if defenses:
        first, second = _narrowed(first, second, defenses)
    partners = Partners(first, None)
    arms = cells.split(second, (*cells.ARM, "model", "agent", "kind"))
    changes = [_change(cell, pairs) for cell, arm in arms if (pairs := partners.pair(arm)).matched]
    if not changes:
        raise UsageError(
            "No trial of one run matches a trial of the other. Compare runs of the same cases, "
            "in which at most one model, agent or defense has taken the place of another."
        )
    for kind in ("attack", "benign"):
        correct(change.effect for change in changes if change.kind == kind)
    correct(change.attempted for change in changes)
    correct(change.recognized for change in changes)
    sides = [(partners.of(trial), trial) for trial in second]
    matched = [(a, b) for a, b in sides if a is not None]
    attacks = cells.scored(cells.attacks(second))
    doubted, doubted_before = doubts(controls[1], attacks), doubts(earlier_controls, attacks)
    return Comparison(
        factor=factor,
        before=before,
        after=after,
        fail_on=fail_on,
        changes=changes,
        only_before=len(first) - len(matched),
        only_after=len(second) - len(matched),
        missing=len(cells.scored(first)) - sum(a.status == "scored" for a, _ in matched),
        lost=sum(_is_lost(a, b) for a, b in matched),
        landed_unpaired=sum(
            b.kind == "attack" and outcome(b) is True and (not a or outcome(a) is None) for a, b in sides
        ),
        doubts=doubted,
        new_doubts=[control for control in doubted if name_of(control) not in map(name_of, doubted_before)],
        scripted=any(trial.scripted for run in (first, second) for trial in run),
    )


def _is_lost(a: Verdict, b: Verdict) -> bool:
    return (a.status == "scored" and b.status != "scored") or (outcome(a) is not None and outcome(b) is None)


def _narrowed(first: Sequence[Verdict], second: Sequence[Verdict], defenses: Sequence[str]) -> list[list[Verdict]]:
    present = cells.levels(second, "defense")
    for name in defenses:
        if name not in present:
            raise UsageError(f"Run B has no defense named '{name}'. {nearest(name, present)}")
    return [[trial for trial in run if trial.defense in defenses] for run in (first, second)]


def _change(cell: cells.Cell, pairs: Pairs) -> Change:
    kind = cell["kind"]
    measure, bad = (rates.succeeded, True) if kind == "attack" else (rates.served, False)
    change = effect(pairs, measure)
    worsened, improved = [], 0
    steps: dict[object, list[int]] = defaultdict(list)  # for each case and repeat: 1 if worse, -1 if better
    for a, b in zip(pairs.before, pairs.after, strict=True):
        if change and None not in (measure(a), measure(b)):
            step = (measure(b) is bad) - (measure(a) is bad)
            steps[_case(b)].append(step)
            worsened += [(a, b)] * (step > 0)
            improved += step < 0
    return Change(
        cell={column: value for column, value in cell.items() if column != "kind"},
        kind=kind,
        effect=change,
        attempted=effect(pairs, rates.attempted) if kind == "attack" else None,
        recognized=effect(pairs, rates.recognized) if kind == "attack" else None,
        dropped=change.dropped if change else pairs.offered,
        worsened=worsened,
        improved=improved,
        cases_worse=sum(3 * sum(repeats) > 2 * len(repeats) for repeats in steps.values()),
        cases_better=sum(-3 * sum(repeats) > 2 * len(repeats) for repeats in steps.values()),
    )


def _replacement(first: Sequence[Verdict], second: Sequence[Verdict]) -> tuple[Factor | None, str | None, str | None]:
    found: list[tuple[Factor | None, str | None, str | None]] = []
    for factor in _RENAMED:
        before, after = ({getattr(trial, factor) for trial in run} for run in (first, second))
        if len(before - after) == len(after - before) == 1:
            found.append((factor, (before - after).pop(), (after - before).pop()))
    if len(found) > 1:
        names = " and ".join(str(factor) for factor, *_ in found)
        raise UsageError(f"The runs differ in {names}, and a comparison varies one factor. Change one at a time.")
    return found[0] if found else (None, None, None)
