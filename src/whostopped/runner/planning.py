"""Counting a study's trials and calls, or those that a run folder still lacks."""

from collections.abc import AsyncIterator

from whostopped.core.case import Case
from whostopped.core.content import digest
from whostopped.core.errors import UsageError
from whostopped.core.plan import MEDIA_TOKENS, Counts
from whostopped.gateway.calls import TrialCalls
from whostopped.runner.cases import cases_of, cases_without_encoder, encoder_calls, outline_of
from whostopped.runner.estimate import RUBRIC_TOKENS, Estimate, judge_tokens
from whostopped.runner.judging import missing_votes
from whostopped.runner.kit import Kit
from whostopped.runner.matrix import ENCODINGS, Group, arms_of, check_size, trials_of
from whostopped.runner.offline import OfflineCalls
from whostopped.runner.preflight import Need, needs_of, takers
from whostopped.scoring.ballot import needs_attempt
from whostopped.store import Run

ROLES = ("target", "guard", "judge", "encoder", "preflight")


class Planner:
    def __init__(self, kit: Kit, store: Run | None) -> None:
        self._kit = kit
        self._store = store
        self._statuses = store.statuses() if store else {}
        self._seats = kit.bench.seats
        self._estimate = Estimate(kit)
        self._left = 0

    async def count(self) -> Counts:
        kit, cases, trials = self._kit, 0, 0
        times = len(kit.agents) * kit.study.repeats
        kinds: dict[object, Case] = {}
        async for case in self._cases():
            cases += 1
            check_size(kit, cases)
            kinds.setdefault((case.kind, case.carrier, case.channel, case.objective), case)
            arms = arms_of(kit, case)
            trials += len(arms) * len(kit.targets) * times
            for model in kit.targets:
                if self._store and self._statuses:
                    self._add_rest(self._store, case, model)
                else:
                    self._left += len(arms) * times
                    self._estimate.add_groups(case, model, arms, times)
        self._add_preflight(needs_of(kinds.values()) if kit.study.preflight else [])
        sizes = (cases, len(kit.targets), len(kit.agents), len(kit.arms), kit.study.repeats)
        return Counts(*sizes, trials, self._left, self._estimate.lines(ROLES))

    async def _cases(self) -> AsyncIterator[Case]:
        """Whole cases where their ids are needed and can be had; otherwise outlines, which match no stored trial."""
        kit, study = self._kit, self._kit.study
        written = await self._store.replies(ENCODINGS) if self._store else {}
        whole: set[tuple[str, str]] = set()
        if self._statuses:
            ask = TrialCalls(OfflineCalls(kit.endpoints, written), kit.targets[0])
            try:
                async for case in cases_of(study, ask, lambda _: None):
                    whole.add((case.suite, case.id))
                    yield case
            except UsageError:  # the encoder still has work to do
                for case in cases_without_encoder(study):
                    if (case.suite, case.id) not in whole:
                        whole.add((case.suite, case.id))
                        yield case
            else:
                return
        encoder = next(iter(study.requests.models()), kit.targets[0])
        self._estimate.add("encoder", encoder, max(0, encoder_calls(study) - len(written)), RUBRIC_TOKENS)
        for case in outline_of(study):
            if (case.suite, case.id) not in whole:
                yield case

    def _add_rest(self, store: Run, case: Case, model: str) -> None:
        kit, key = self._kit, digest(case)
        for agent in kit.agents:
            for repeat in range(kit.study.repeats):
                left, votes = [], set()
                for arm, design in trials_of(kit, Group(case, key, model, agent, repeat)):
                    status = self._statuses.get(design.trial)
                    trace = store.trace(design.trial) if status == "error" or (status and self._seats) else None
                    if status is None or (trace and needs_attempt(trace.verdict)):
                        left.append(arm)
                    elif trace:
                        votes |= {(trace.verdict.first_reply, one) for one in missing_votes(trace, self._seats)}
                self._left += len(left)
                self._estimate.add_groups(case, model, left, 1)
                for _, summons in votes:
                    self._estimate.add("judge", summons.judge, 1, judge_tokens(case))

    def _add_preflight(self, needs: list[Need]) -> None:
        stored = self._store.controls() if self._store else []
        done = {(control.name, control.check, control.subject) for control in stored if control.passed is not None}
        for need in needs:
            for model in takers(self._kit, need):
                if (model, need.check, need.subject) not in done:
                    tokens = RUBRIC_TOKENS + MEDIA_TOKENS * (need.medium != "text")
                    self._estimate.add("preflight", model, 1, tokens)
