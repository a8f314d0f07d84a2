"""Running one group. It needs only a journal and a limiter, so it can run anywhere."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from whostopped.core.protocols import Attempt, Journal, Limiter
from whostopped.core.verdict import Verdict
from whostopped.gateway.calls import GroupCalls
from whostopped.runner.kit import Arm, Kit
from whostopped.runner.matrix import Group, Trials
from whostopped.runner.trial import play
from whostopped.scoring import score


@asynccontextmanager
async def calls_of_group(
    group: str, kit: Kit, journal: Journal, limiter: Limiter, *, control: bool = False
) -> AsyncIterator[GroupCalls]:
    calls = GroupCalls(group, await journal.replies(group), kit.endpoints, journal, limiter, control=control)
    try:
        yield calls
    except BaseException:
        await calls.settle(wait=False)
        raise
    await calls.settle(wait=True)


async def run_group(kit: Kit, journal: Journal, limiter: Limiter, group: Group, trials: Trials) -> None:
    async def run_trial(arm: Arm, design: Verdict) -> None:
        events = await play(kit, group.case, group.model, kit.agents[group.agent], arm, calls)
        await journal.finished(Attempt(events, score(design, group.case, events, kit.bench.seats)))

    async with calls_of_group(group.id, kit, journal, limiter) as calls, asyncio.TaskGroup() as arms:
        for arm, design in trials:
            arms.create_task(run_trial(arm, design))
