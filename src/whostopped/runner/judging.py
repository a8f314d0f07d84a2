"""Buying the votes that a folder's trials lack. It reads stored traces, so the target is never called."""

from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass

from msgspec.structs import replace

from whostopped.core.event import Judged, Seats
from whostopped.core.protocols import Attempt, Limiter
from whostopped.core.terminal import tell
from whostopped.gateway.calls import GroupCalls, TrialCalls
from whostopped.judges import record_of
from whostopped.runner.group import calls_of_group
from whostopped.runner.kit import Kit
from whostopped.runner.matrix import group_id
from whostopped.runner.progress import Tally, showing
from whostopped.runner.tasks import together
from whostopped.scoring import score
from whostopped.scoring.ballot import Ballot, Summons
from whostopped.store import Run, RunWriter, Trace

_NOTE = "Judges: "


def missing_votes(trace: Trace, seats: Seats) -> list[Summons]:
    row = score(trace.verdict, trace.case, trace.events)
    return Ballot(seats, row, trace.case, trace.events).missing() if row.status == "scored" else []


def unjudged(run: Run, seats: Seats) -> Iterator[tuple[str, str, list[Summons]]]:
    """Each trial that lacks votes: its group, its id and those votes."""
    for trace in run.traces() if seats else ():
        if missing := missing_votes(trace, seats):
            row = trace.verdict
            yield group_id(row.suite, row.case, row.model, row.agent, row.repeat), row.trial, missing


@dataclass
class _Votes(Tally):
    abstentions: int = 0

    def line(self) -> str:
        return f"{self.done}/{self.total} trials judged, {self.abstentions} abstentions"


class Sitting:
    """One go at the missing votes of a folder."""

    def __init__(self, kit: Kit, store: RunWriter, limiter: Limiter) -> None:
        self._kit = kit
        self._bench = kit.bench
        self._store = store
        self._limiter = limiter
        self._tally = _Votes()
        self._abstained: Counter[str] = Counter()
        self._reasons: dict[str, str | None] = {}

    async def run(self, *, progress: bool) -> None:
        groups: dict[str, list[str]] = {}
        for group, trial, _ in unjudged(self._store, self._bench.seats):
            groups.setdefault(group, []).append(trial)
        if groups:
            judges = self._kit.study.judges.models()
            for name in judges:
                await self._kit.endpoints[name].start()
            self._tally.total = sum(map(len, groups.values()))
            if progress:
                tell(f"Asking {', '.join(judges)} to judge {self._tally.total:,} trials.")
            queue = iter(groups.items())
            async with showing(self._tally) if progress else nullcontext():
                await together(self._worker(queue) for _ in range(max(map(self._kit.concurrency, judges))))
        self._note_abstentions()

    async def _worker(self, queue: Iterator[tuple[str, list[str]]]) -> None:
        for group, trials in queue:
            async with calls_of_group(group, self._kit, self._store, self._limiter) as calls:
                for trial in trials:  # in turn, since most of a group's traces are equal and cost nothing more
                    await self._judge(self._store.trace(trial), calls)

    async def _judge(self, trace: Trace, calls: GroupCalls) -> None:
        seats, events = self._bench.seats, list(trace.events)
        row, record = score(trace.verdict, trace.case, events), record_of(trace.case, events)
        earlier = (e for e in events if isinstance(e, Judged) and e.value is None and not e.failed)
        unread = Counter(Summons(vote.question, vote.judge, vote.key) for vote in earlier)

        async def vote(summons: Summons, attempted: bool) -> Judged:
            question, judge, key = summons
            ask = TrialCalls(calls, judge)
            cast = await self._bench.vote(question, judge, record, ask, attempted=attempted, unread=unread[summons])
            if cast.value is None:
                self._tally.abstentions += 1
                self._abstained[judge] += 1
                self._reasons.setdefault(judge, cast.reason)
            return replace(cast, key=key)

        asked: set[Summons] = set()
        # The sub-label falls due only when the panel has decided.
        while True:
            ballot = Ballot(seats, row, trace.case, events)
            if not (wanted := [summons for summons in ballot.missing() if summons not in asked]):
                break
            asked.update(wanted)
            events += await together(vote(summons, bool(ballot.attempted)) for summons in wanted)
        verdict = score(trace.verdict, trace.case, events, seats)
        await self._store.finished(Attempt(events[len(trace.events) :], verdict, extends=True))
        self._tally.done += 1

    def _note_abstentions(self) -> None:
        before = self._store.fact("notes") or []
        notes = [note for note in before if not str(note).startswith(_NOTE)]
        notes += [
            f"{_NOTE}{judge} abstained on {times:,} of its questions, which running again asks anew. "
            f"The first reason: {str(self._reasons[judge])[:300].rstrip('.')}."
            for judge, times in sorted(self._abstained.items())
        ]
        if notes != before:
            self._store.set_fact("notes", notes)
