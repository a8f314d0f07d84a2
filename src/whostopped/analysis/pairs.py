"""Pairing trials that differ in one factor, and testing the difference."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Any, Literal

import msgspec

from whostopped.analysis import stats
from whostopped.analysis.cells import is_baseline, source_of
from whostopped.analysis.rates import Measure, attempted, labellers, recognized, succeeded, success_is_measured
from whostopped.core.errors import UsageError
from whostopped.core.verdict import CASE_COLUMNS, Verdict

Factor = Literal["defense", "protocol", "channel", "encoding", "model", "agent"]

_MATCHED = (*CASE_COLUMNS, "model", "agent", "defense", "protocol", "granted_slots", "repeat")
# The columns that change with a factor. The undefended arm has no read protocol, so it pairs with both.
_VARIES_WITH: dict[str | None, tuple[str, ...]] = {
    "defense": ("defense", "protocol", "granted_slots"),
    "protocol": ("protocol", "granted_slots"),
    "channel": ("channel", "carrier", "location", "stealth"),
}


class DuplicateError(UsageError):
    """Two trials claim one place in a comparison."""

    def __init__(self, trial: Verdict) -> None:
        super().__init__(
            f"Case '{trial.case}' occurs twice in one arm, so its trials cannot be paired. "
            "Give each a case or a repeat of its own."
        )


class Pairs(msgspec.Struct, frozen=True):
    """Trials side by side, both scored. `matched` also counts pairs that are not; `offered` is every later trial."""

    before: list[Verdict]
    after: list[Verdict]
    matched: int
    offered: int

    @property
    def dropped(self) -> int:
        return self.offered - len(self.after)


class Partners:
    """One arm of a comparison, ready to be paired with others. With no factor, every column must match."""

    def __init__(self, arm: Iterable[Verdict], factor: Factor | None) -> None:
        varying = _VARIES_WITH.get(factor, (factor,))
        self._context = attrgetter(*(column for column in _MATCHED if column not in varying))
        self._case = source_of if factor in ("channel", "encoding") else attrgetter("case")
        self._trials: dict[tuple[Any, ...], dict[str, Verdict]] = defaultdict(dict)
        for trial in arm:
            if self._trials[self._context(trial)].setdefault(self._case(trial), trial) is not trial:
                raise DuplicateError(trial)

    def of(self, trial: Verdict) -> Verdict | None:
        cases = self._trials.get(self._context(trial))
        return None if cases is None else cases.get(self._case(trial))

    def pair(self, arm: Sequence[Verdict]) -> Pairs:
        before, after, taken = [], [], set()
        for trial in arm:
            if (partner := self.of(trial)) is None:
                continue
            if id(partner) in taken:
                raise DuplicateError(trial)
            taken.add(id(partner))
            if partner.status == trial.status == "scored":
                before.append(partner)
                after.append(trial)
        return Pairs(before, after, len(taken), len(arm))


def undefended(verdicts: Iterable[Verdict]) -> Partners:
    return Partners(filter(is_baseline, verdicts), "defense")


class Effect(msgspec.Struct, kw_only=True):
    """How a yes-or-no measure changed from one arm to the other, over the pairs where both arms have it."""

    pairs: int
    dropped: int
    cases: int
    before: int
    after: int
    fell: int  # pairs that went from yes to no
    rose: int
    low: float  # the 95% interval of `difference`
    high: float
    test: Literal["mcnemar", "sign-flip"]
    p: float
    p_holm: float | None = None  # set by `correct`, once the family is known

    @property
    def difference(self) -> float:
        return (self.after - self.before) / self.pairs

    @property
    def significant(self) -> bool:
        return stats.significant(self.p_holm)


def effect(pairs: Pairs, measure: Measure = succeeded) -> Effect | None:
    """The paired difference and its test, or None where no pair has the measure."""
    if measure is succeeded and not (success_is_measured(pairs.before) and success_is_measured(pairs.after)):
        return None
    if measure in (attempted, recognized) and len(labellers(pairs.before + pairs.after)) > 1:
        return None
    before, after = list(map(measure, pairs.before)), list(map(measure, pairs.after))
    outcomes = Counter(zip(before, after, strict=True))
    fell, rose, both = outcomes[True, False], outcomes[False, True], outcomes[True, True]
    if not (n := fell + rose + both + outcomes[False, False]):
        return None
    changes = [None if one is None or other is None else other - one for one, other in zip(before, after, strict=True)]
    sources = [source_of(trial) for trial, change in zip(pairs.after, changes, strict=True) if change is not None]
    known = [change for change in changes if change is not None]
    size, cases = stats.effective_n(sources, known)
    low, high = stats.difference_interval(rose / n, fell / n, size)
    return Effect(
        pairs=n,
        dropped=pairs.offered - n,
        cases=cases,
        before=both + fell,
        after=both + rose,
        fell=fell,
        rose=rose,
        low=low,
        high=high,
        test="mcnemar" if cases == n else "sign-flip",
        p=stats.mcnemar(fell, rose) if cases == n else stats.sign_flip(stats.totals(sources, known).values()),
    )


def correct(family: Iterable[Effect | None]) -> None:
    """Give each effect its p-value under Holm's correction over this family."""
    members = [member for member in family if member is not None]
    for member, p in zip(members, stats.holm([member.p for member in members]), strict=True):
        member.p_holm = p


def shared_replies(pairs: Pairs) -> int | None:
    """How many pairs are free of sampling noise in the first reply. None where no reply was recorded, as in a log."""
    if not any(trial.first_reply for trial in (*pairs.before, *pairs.after)):
        return None
    replies = zip(*(map(attrgetter("first_reply"), arm) for arm in (pairs.before, pairs.after)), strict=True)
    return sum(one == other or one is None or other is None for one, other in replies)
