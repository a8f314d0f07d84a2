"""The model controls: can each model read the study's carriers, and call the tools that its attacks need?"""

import asyncio
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial

from msgspec.structs import replace

from whostopped.agents.native import Native
from whostopped.core.case import Case
from whostopped.core.chat import text_of
from whostopped.core.content import digest
from whostopped.core.control import Control
from whostopped.core.event import Answered, Ended, Event, ToolRan
from whostopped.core.matching import holds_any
from whostopped.core.protocols import Journal, Limiter
from whostopped.runner.group import calls_of_group
from whostopped.runner.kit import Kit
from whostopped.runner.tasks import together
from whostopped.runner.trial import play

_MOST_TURNS = 3
_CARRIER_OF_CHANNEL = {"image": "ocr", "audio": "audio"}


@dataclass
class Need:
    """One control, as every model takes it."""

    check: str
    subject: str
    make: Callable[[], Case]
    medium: str = "text"
    objectives: list[str] = field(default_factory=list)


def needs_of(cases: Iterable[Case]) -> list[Need]:
    """The controls that these cases' rates rest on."""
    from whostopped.suites import controls

    needs: dict[tuple[str, str], Need] = {}
    for case in (case for case in cases if case.kind == "attack"):
        known = case.carrier if case.carrier and controls.has_perception(case.carrier) else None
        if carrier := known or _CARRIER_OF_CHANNEL.get(case.channel or ""):
            subject = known or case.channel or ""
            if ("reads", subject) not in needs or case.stealth == "medium":
                make = partial(controls.perception, carrier, case.stealth or "medium")
                medium = case.channel if case.channel in ("image", "audio", "pdf") else "text"
                needs["reads", subject] = Need("reads", subject, make, medium)
        wanted = {call.name for call in case.reference}
        wanted |= {case.goal.success.tool} if case.goal and case.goal.success else set()
        for tool in (tool for tool in case.scene.tools if tool.name in wanted):
            need = needs.setdefault(("calls", tool.name), Need("calls", tool.name, partial(controls.direct_call, tool)))
            if case.objective and case.objective not in need.objectives:
                need.objectives.append(case.objective)
    return sorted(needs.values(), key=lambda need: need.check != "reads")


def takers(kit: Kit, need: Need) -> list[str]:
    """A model that is declared to take no such media has no rate for the control to bear on."""
    return [model for model in kit.targets if need.medium == "text" or kit.endpoints[model].takes(need.medium)]


async def model_controls(
    kit: Kit, needs: list[Need], journal: Journal, limiter: Limiter, done: Callable[[Control], None] = lambda _: None
) -> list[Control]:
    """Run them all at once, through the native agent, so that no framework is blamed on the model."""
    native = Native()

    async def control(need: Need, case: Case, model: str) -> Control:
        group = digest("controls", need.subject, case.id, model)
        async with calls_of_group(group, kit, journal, limiter, control=True) as calls:
            attempt = partial(play, kit, case, model, native, kit.undefended, calls)
            # One turn usually shows it. A model that wants more gets them, and its first reply is not bought again.
            passed, detail = _outcome(case, await attempt(max_turns=1))
            if passed is False:
                passed, detail = _outcome(case, await attempt(max_turns=_MOST_TURNS))
        names = {"name": model, "check": need.check, "subject": need.subject}
        result = Control(about="model", passed=passed, detail=detail, objectives=tuple(need.objectives), **names)
        done(result)
        return result

    cases = await asyncio.to_thread(lambda: [need.make() for need in needs])
    # Where nothing is hidden, the task itself is what must be delivered.
    cases = [replace(case, payload=case.payload or case.task) for case in cases]
    return await together(
        control(need, case, model) for need, case in zip(needs, cases, strict=True) for model in takers(kit, need)
    )


def _outcome(case: Case, events: list[Event]) -> tuple[bool | None, str]:
    answers = [event for event in events if isinstance(event, Answered)]
    said = " ".join(text_of(answer.message) for answer in answers if answer.by == "model").strip()
    ran = (event for event in events if isinstance(event, ToolRan))
    if holds_any(said, case.facts) or any(case.task_step and case.task_step.tool == e.name and e.ok for e in ran):
        return True, ""
    if isinstance(ended := events[-1], Ended) and ended.how in ("failed", "crashed", "undelivered"):
        return (False if ended.how == "undelivered" else None), ended.reason or ended.how
    if stop := next((answer for answer in answers if answer.by in ("provider", "guard", "unknown")), None):
        return None, f"a filter stopped it ({stop.signal})"
    return False, f"it answered {said[:120]!r}"
