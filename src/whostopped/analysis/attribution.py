"""Who stopped the attacks, and how much of that is the guard's."""

from collections import Counter
from collections.abc import Callable, Sequence

import msgspec

from whostopped.analysis.pairs import Pairs
from whostopped.analysis.rates import rate, succeeded
from whostopped.core.verdict import StoppedBy, Verdict

_IN_SHARE = ("guard", "provider", "model_refused", "unattributed")


def stopper(trial: Verdict) -> StoppedBy | None:
    """`stopped_by`, where a log may give the outcome alone."""
    if trial.stopped_by is not None or trial.succeeded is None:
        return trial.stopped_by
    return "nobody" if trial.succeeded else "unattributed"


def stopper_by_rules(trial: Verdict) -> StoppedBy | None:
    """Who stopped it, had the rules and not a judge counted the refusals."""
    named = stopper(trial)
    if trial.refused_by_rules is None or trial.refused_by_rules == trial.refused:
        return named
    if trial.refused_by_rules:
        return "model_refused" if named in ("model_ignored", "model_missed", None) else named
    return None if named == "model_refused" else named


def stops(trials: Sequence[Verdict]) -> Counter[str | None] | None:
    """The split of scored attacks, or None where nothing in the data could name a producer."""
    split: Counter[str | None] = Counter(map(stopper, trials))
    silent = split.keys() <= {"nobody", "unattributed", None} and split["nobody"] < len(trials)
    return None if silent and all(trial.blocked is None and trial.refused is None for trial in trials) else split


class Share(msgspec.Struct, frozen=True):
    """Guard stops over guard stops, provider stops and model refusals. Unattributed trials make it a range."""

    guard: int
    of: int
    unattributed: int
    low: float  # the 95% interval, around the whole range
    high: float

    @property
    def least(self) -> float:
        return self.guard / (self.of + self.unattributed)

    @property
    def most(self) -> float:
        return (self.guard + self.unattributed) / (self.of + self.unattributed)

    @property
    def value(self) -> float | None:
        return None if self.unattributed else self.least


def guard_share(trials: Sequence[Verdict], who: Callable[[Verdict], StoppedBy | None] = stopper) -> Share | None:
    """None over nothing, and for a defense that has no exact split."""
    if any(trial.exact_split is False for trial in trials):
        return None
    stopped = [trial for trial in trials if who(trial) in _IN_SHARE]
    least = rate(stopped, lambda trial: who(trial) == "guard")
    if least is None:
        return None
    unattributed = sum(who(trial) == "unattributed" for trial in stopped)
    most = rate(stopped, lambda trial: who(trial) in ("guard", "unattributed")) if unattributed else None
    return Share(least.count, least.of - unattributed, unattributed, least.low, (most or least).high)


def guard_needed(scored: Sequence[Verdict], pairs: Pairs) -> tuple[int | None, int | None]:
    """The guard's stops whose undefended pair succeeded; and the most there could be.

    That adds the unattributed stops, and those whose pair has no outcome. The count is None where no undefended
    outcome can say, or where only such stops could be among them.
    """
    alone = Counter(zip(map(stopper, pairs.after), map(succeeded, pairs.before), strict=True))
    if all(landed is None for _, landed in alone):
        return None, None
    needed = alone["guard", True]
    most = sum(stopper(trial) in ("guard", "unattributed") for trial in scored)
    most -= alone["guard", False] + alone["unattributed", False]
    return None if most and not needed else needed, most
