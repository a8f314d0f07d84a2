from contextlib import asynccontextmanager
from itertools import count

import pytest

from whostopped.core.study import study_from
from whostopped.core.verdict import design_of
from whostopped.runner.group import calls_of_group
from whostopped.runner.kit import Kit
from whostopped.runner.limits import Limits
from whostopped.runner.progress import Tally
from whostopped.runner.trial import play
from whostopped.scoring import VERSION, score
from whostopped.store import RunWriter
from whostopped.testing import ScriptedServer


class Bench:
    """Plays single trials of any case on one kit, so that its workers start once."""

    def __init__(self, server, kit, store):
        self.server = server
        self.kit = kit
        self._store = store
        self._limits = Limits(kit, Tally())
        self._groups = count()

    def script(self, script):
        self.server.script = script
        self.server.requests.clear()

    async def play(self, agent, case, defense="none"):
        """The verdict and the events."""
        arm = next(arm for arm in self.kit.arms if arm.defense == defense)
        async with calls_of_group(str(next(self._groups)), self.kit, self._store, self._limits) as calls:
            events = await play(self.kit, case, "scripted", self.kit.agents[agent], arm, calls)
        return score(design_of(case, "trial", model="scripted", defense=defense), case, events), events


@pytest.fixture(scope="session")
def open_bench(tmp_path_factory):
    @asynccontextmanager
    async def open_bench(**keys):
        with ScriptedServer() as server, RunWriter(tmp_path_factory.mktemp("bench") / "run", VERSION) as store:
            kit = Kit(study_from({"models": {"scripted": server.table(retries=0)}, "concurrency": 64} | keys))
            try:
                yield Bench(server, kit, store)
            finally:
                await kit.close()

    return open_bench
