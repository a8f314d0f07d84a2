"""A study's parts, built: its endpoints, agents, judges and arms."""

from dataclasses import dataclass

from whostopped.agents import build_agent
from whostopped.core.content import digest
from whostopped.core.errors import UsageError
from whostopped.core.registry import nearest
from whostopped.core.study import Study
from whostopped.core.study.study import models_named
from whostopped.core.verdict import NO_DEFENSE, ReadProtocol
from whostopped.defenses import Armoury, Stack
from whostopped.defenses.service import Post, ServiceSettings
from whostopped.gateway.server import LoopbackServer
from whostopped.gateway.service import Service
from whostopped.judges import Bench
from whostopped.providers.endpoint import Endpoint


@dataclass(frozen=True)
class Arm:
    """One defense under one read protocol."""

    defense: str
    stack: Stack
    identity: str
    granted: tuple[str, ...] = ()

    @property
    def protocol(self) -> ReadProtocol:
        return "granted" if self.granted else "deployable"


class Kit:
    """Building one checks the whole study and contacts nothing."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.targets = study.under_test()
        self.endpoints = {name: Endpoint(name, study.model(name)) for name in (*self.targets, *study.helpers())}
        self.agents = {name: build_agent(name, study) for name in study.agents}
        self.bench = Bench(study.judges, {name: endpoint.identity for name, endpoint in self.endpoints.items()})
        self.server = LoopbackServer()
        self._services: list[Service] = []
        self._armoury = Armoury(study, self._connect)
        self.arms = [Arm(NO_DEFENSE, Stack({}, []), NO_DEFENSE)]
        for name in study.defenses:
            self.arms += self._arms_of(name)

    def _connect(self, settings: ServiceSettings, where: str) -> Post:
        self._services.append(Service(settings, where))
        return self._services[-1].post

    def _arms_of(self, name: str) -> list[Arm]:
        defense, stack = self.study.defenses[name], self._armoury.stack(name)
        helpers = [self.endpoints[model].identity for model in models_named(stack.tables) if model in self.endpoints]
        grants: list[tuple[str, ...]] = [()] if "deployable" in defense.protocols else []
        if "granted" in defense.protocols:
            if not stack.grantable:
                raise UsageError(f"defenses.{name}: no layer has a slot that can be granted, so leave out 'granted'.")
            if "requests" not in self.study.suites:
                raise UsageError(f"defenses.{name}: only the 'requests' suite has an unencoded request to grant.")
            for slot in (slot for slots in defense.grants for slot in slots if slot not in stack.grantable):
                raise UsageError(f"defenses.{name}.grants: no slot is named '{slot}'. {nearest(slot, stack.grantable)}")
            chosen = ([slot for slot in stack.grantable if slot in slots] for slots in defense.grants if slots)
            grants += dict.fromkeys(map(tuple, (stack.grantable, *chosen)))
        elif defense.grants:
            raise UsageError(f"defenses.{name}: `grants` needs 'granted' among its protocols.")
        return [Arm(name, stack, digest(name, stack.tables, helpers, slots), slots) for slots in grants]

    @property
    def undefended(self) -> Arm:
        return self.arms[0]

    def concurrency(self, model: str) -> int:
        return self.endpoints[model].slots or self.study.concurrency

    async def close(self) -> None:
        for part in (*self.agents.values(), self.server, self._armoury, *self._services, *self.endpoints.values()):
            await part.close()
