"""Handing groups out, to this process or to a cluster, as fast as each model takes them."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager
from functools import partial

from whostopped.core.protocols import Journal
from whostopped.runner.group import run_group
from whostopped.runner.kit import Kit
from whostopped.runner.limits import Limits
from whostopped.runner.matrix import Group, Trials, groups_to_run, trials_of
from whostopped.runner.selection import Selection
from whostopped.runner.tasks import together


async def dispatch(kit: Kit, selection: Selection, journal: Journal, limits: Limits, ray: str | None) -> None:
    """Each model has a queue of its own, so a slow or dead one does not hold up the others."""
    if not selection.to_run:
        return

    async def take_from(groups: Iterator[Group]) -> None:
        for group in groups:
            # Another target's stop is its own affair; a helper's would make errors of every trial that follows.
            if any(name == group.model or name not in kit.targets for name in limits.halted):
                return
            if trials := [trial for trial in trials_of(kit, group) if trial[1].trial in selection.to_run]:
                await run(group, trials)

    queues = {model: groups_to_run(kit, selection.chosen, model) for model in kit.targets}
    async with _place(kit, journal, limits, ray) as run:
        # A few groups more than slots, so that a slot is not idle while its last group runs tools or is scored.
        await together(
            take_from(groups)
            for model, groups in queues.items()
            for _ in range(min(kit.concurrency(model) * 5 // 4, len(selection.to_run)))
        )


@asynccontextmanager
async def _place(
    kit: Kit, journal: Journal, limits: Limits, ray: str | None
) -> AsyncIterator[Callable[[Group, Trials], Awaitable[None]]]:
    if ray is None:
        yield partial(run_group, kit, journal, limits)
        return
    from whostopped.runner.cluster import Cluster

    async with Cluster(ray, kit, journal, limits) as cluster:
        yield cluster.run_group
