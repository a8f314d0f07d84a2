"""Scoring stored events again."""

from collections.abc import Sequence

from whostopped.core.event import Seats
from whostopped.core.secrets import public
from whostopped.runner.judging import Sitting
from whostopped.runner.kit import Kit
from whostopped.runner.limits import Budget, Limits
from whostopped.runner.progress import Tally
from whostopped.scoring import score
from whostopped.store import Run, RunWriter


def seats_of(run: Run) -> Seats:
    """The judges whose votes count in this folder. They are names and keys: nothing here can be called."""
    return run.fact("judges") or {}


def rescore(store: RunWriter, trials: Sequence[str]) -> None:
    """In one transaction, so that a report never sees the verdicts of two panels."""
    seats, traces = seats_of(store), map(store.trace, trials)
    store.set_verdicts(score(trace.verdict, trace.case, trace.events, seats) for trace in traces if trace.events)


def reseat(store: RunWriter, seats: Seats) -> None:
    """Make these the folder's judges, and bring its verdicts up to date."""
    if seats or store.fact("judges") is not None:
        store.set_fact("judges", seats)
        # All of them, since a trial that an edit left behind may have come back with an earlier panel's verdict.
        rescore(store, store.trials())
    else:
        rescore(store, store.stale())


async def judge_again(kit: Kit, store: RunWriter, budget: Budget, *, progress: bool) -> None:
    """Seat the kit's judges in place of the folder's, and buy the votes that it lacks."""
    budget.check(kit)
    names = kit.study.judges.models()
    for name in names:  # a missing key must show before the folder's present judges are unseated
        await kit.endpoints[name].start()
    reseat(store, kit.bench.seats)
    if recorded := store.fact("study"):
        table = kit.study.model_dump(mode="json", include={"judges": True, "models": set(names)})
        table["models"] = recorded.get("models", {}) | table["models"]
        store.set_fact("study", public(recorded | table))
    limits = Limits(kit, Tally(), budget)
    await Sitting(kit, store, limits).run(progress=progress)
    others = {model: why for model, why in (store.fact("halted") or {}).items() if model not in names}
    store.set_fact("halted", others | limits.halted)
