"""Handing groups to the nodes of a cluster, and handing them on when a node dies."""

import asyncio
import logging
import os
from contextlib import suppress
from typing import Any, Self

from whostopped.core.errors import MissingExtraError, UsageError, WhostoppedError
from whostopped.core.protocols import Journal, Limiter
from whostopped.runner.cluster.link import Link
from whostopped.runner.cluster.node import Node, fingerprint
from whostopped.runner.kit import Kit
from whostopped.runner.matrix import Group, Trials

_SECONDS_TO_START = 900  # a node may have to download a model


class Cluster:
    """One actor on each node that has a CPU. Use it in `async with`."""

    def __init__(self, address: str, kit: Kit, journal: Journal, limiter: Limiter) -> None:
        os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
        try:
            import ray
        except ImportError:
            raise MissingExtraError("--ray", "ray") from None
        if address == "local":
            raise UsageError("--ray joins a cluster that is already running. Give its address, or `auto`.")
        self._ray: Any = ray
        self._address = address
        self._kit = kit
        self._journal = journal
        self._limiter = limiter
        self._links: list[Link] = []
        self._actors: list[Any] = []
        self._finished: set[str] = set()
        self._ours = not ray.is_initialized()

    async def __aenter__(self) -> Self:
        try:
            if self._ours:
                self._ray.init(self._address, logging_level=logging.ERROR, log_to_driver=False)
        except (ConnectionError, ValueError, RuntimeError) as error:
            raise UsageError(f"No Ray cluster answers at {self._address}: {error}") from None
        try:
            await self._start_nodes()
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def _start_nodes(self) -> None:
        from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

        nodes = [node for node in self._ray.nodes() if node["Alive"] and node["Resources"].get("CPU")]
        if not nodes:
            raise UsageError(f"The Ray cluster at {self._address} has no node with a CPU.")
        # Every group in flight is a call that waits on the actor, so Ray's own cap must not be what limits them.
        actor = self._ray.remote(num_cpus=1, max_concurrency=1_000_000)(Node)
        for node in nodes:
            here = NodeAffinitySchedulingStrategy(node["NodeID"], soft=False)
            self._actors.append(actor.options(scheduling_strategy=here).remote())
        starts = [actor.start.remote(self._kit.study, fingerprint(self._kit)) for actor in self._actors]
        for node, actor, start in zip(nodes, self._actors, starts, strict=True):
            try:
                problem = await asyncio.wait_for(start, _SECONDS_TO_START)
            except TimeoutError:
                problem = "it had no free CPU, or did not start in time"
            except self._ray.exceptions.RayError as error:
                problem = f"is whostopped installed there? {str(error).strip().splitlines()[-1]}"
            if problem:
                raise UsageError(f"The Ray node {node['NodeManagerAddress']} cannot run this study: {problem}")
            self._links.append(Link(actor, self._journal, self._limiter, self._finished))

    async def run_group(self, group: Group, trials: Trials) -> None:
        """A node's death costs its calls in flight. The trials that it had not finished go to another node."""
        ids = [design.trial for _, design in trials]
        while wanted := [trial for trial in ids if trial not in self._finished]:
            if not self._links:
                raise WhostoppedError("Every Ray node has died. Nothing is lost: the same command resumes the run.")
            link = min(self._links, key=lambda link: link.groups)
            link.groups += 1
            running = asyncio.wrap_future(link.actor.run.remote(group, wanted).future())
            try:
                done, _ = await asyncio.wait([running, link.serving], return_when=asyncio.FIRST_COMPLETED)
                # Only the journal says what has finished, so the loop asks it again however this call ended.
                if running in done:
                    running.result()
                elif not link.serving.cancelled():
                    link.serving.result()
            except self._ray.exceptions.RayActorError:
                if link in self._links:
                    self._links.remove(link)
                await link.stop()  # so that nothing more of its work lands once the group has moved
            finally:
                link.groups -= 1
                running.add_done_callback(lambda lost: lost.cancelled() or lost.exception())
        self._finished.difference_update(ids)

    async def __aexit__(self, *_: object) -> None:
        for link in self._links:
            await link.stop()
            with suppress(self._ray.exceptions.RayError, TimeoutError):
                await asyncio.wait_for(link.actor.close.remote(), 10)
        for actor in self._actors:
            self._ray.kill(actor)
        if self._ours:
            self._ray.shutdown()
