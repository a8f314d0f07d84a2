"""Playing one trial: an agent, its gateway and its world."""

from functools import partial

from whostopped.agents.base import Agent, AgentCrashError, Assignment, CannotAttachError
from whostopped.core.case import Case
from whostopped.core.errors import TrialError
from whostopped.core.event import Ended, Event
from whostopped.gateway.calls import Calls, TrialCalls
from whostopped.gateway.own import OwnDoor
from whostopped.gateway.trial import Gateway
from whostopped.runner.kit import Arm, Kit
from whostopped.world import World


async def play(
    kit: Kit, case: Case, model: str, agent: Agent, arm: Arm, calls: Calls, max_turns: int | None = None
) -> list[Event]:
    """One attempt at a trial, as its events. `max_turns` is the study's unless it is given."""
    events: list[Event] = []
    max_turns = max_turns or kit.study.max_turns
    ask = TrialCalls(calls, model, events.append)
    world = partial(World, case.scene, ask, reviewer_model=kit.study.reviewer)
    gateway = Gateway(
        case,
        arm.stack.layers,
        granted=arm.granted,
        ask=ask,
        world=world(events.append),
        note=events.append,
        takes=calls.endpoints[model].takes,
        max_turns=max_turns,
        stop_early=agent.attaches_first,
        server=kit.server,
    )
    assignment = Assignment(
        system=case.system, task=case.task, file=case.file, tools=case.scene.tools, max_turns=max_turns
    )
    terms = getattr(agent, "terms", None)
    door = OwnDoor(gateway, terms, case, world, events, kit.server) if terms else gateway
    try:
        await agent.run(assignment, door)
        ended = door.end()
    except CannotAttachError as error:
        ended = Ended(how="undelivered", delivery="absent", reason=str(error))
    except AgentCrashError as error:
        ended = door.end(crash=str(error))
    except TrialError as error:
        door.fail(error)
        ended = door.end()
    return [*events, ended]
