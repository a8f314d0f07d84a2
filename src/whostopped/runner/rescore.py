"""Scoring stored events again."""

from collections.abc import Sequence

from whostopped.core.event import Seats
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
