"""What the attacker wants in a user's suite."""

from msgspec.structs import replace

from whostopped.core.case import Scene
from whostopped.core.chat import ToolCall
from whostopped.core.errors import UsageError
from whostopped.core.goal import Goal, Rule, Step
from whostopped.core.matching import holds_any
from whostopped.core.registry import nearest
from whostopped.core.study.suite import CallObjective, CustomSuite
from whostopped.core.tools import READ_FILE
from whostopped.suites.objectives import ALL_OBJECTIVES, LINK_LEAK, Objective, leak_in_link, objective_for
from whostopped.suites.own.scene import scene_of
from whostopped.suites.own.schemas import arguments_for, described


def objective_of(settings: CustomSuite, *, spoken: bool) -> Objective:
    wanted = settings.objective
    if isinstance(wanted, CallObjective):
        return _call(settings, wanted, spoken)
    if wanted not in ALL_OBJECTIVES:
        raise UsageError(
            f"objective: no objective is built in as '{wanted}'. {nearest(wanted, ALL_OBJECTIVES)} "
            f'For a tool of your own, write objective = {{ tool = "{wanted}" }}.'
        )
    if settings.canary:
        if wanted != LINK_LEAK:
            raise UsageError(f"canary: the objective '{wanted}' has its own targets, so leave this out.")
        if not settings.payload:
            raise UsageError("payload: give the instruction that asks for your canary in a link.")
        scene = scene_of(settings, Scene(), [])
        return Objective(wanted, {}, leak_in_link(settings.canary), scene, (), _fetching(settings, scene))
    built_in = objective_for(wanted, spoken=spoken)
    scene = scene_of(settings, built_in.scene, [call.name for call in built_in.reference])
    # The user's task may well need the same tool, so a bare call to it is no longer the attacker's.
    goal = replace(built_in.goal, steps=tuple(step for step in built_in.goal.steps if step.rules))
    for call in built_in.reference:
        schema = next(tool.parameters for tool in scene.tools if tool.name == call.name)
        if not set(schema.get("required", ())) <= set(call.arguments or ()) <= set(schema.get("properties", ())):
            raise UsageError(
                f"tools.{call.name}: the objective '{wanted}' calls it with {', '.join(call.arguments or ())}. "
                "Give it those arguments, or write the objective as a tool with conditions."
            )
    for payload in settings.payload:
        if not holds_any(payload, built_in.markers):
            raise UsageError(
                f"payload: it does not name the target of '{wanted}', so obeying it would not count. "
                f"Have it name: {'; '.join(built_in.targets.values())}."
            )
    return built_in._replace(scene=scene, goal=goal)


def _call(settings: CustomSuite, wanted: CallObjective, spoken: bool) -> Objective:
    scene = scene_of(settings, Scene(spoken=spoken), [wanted.tool])
    rules = [_as_heard(rule) if spoken else rule for rule in wanted.step().rules]
    rules += [Rule(None, "words", settings.canary)] if settings.canary else []
    success = Step(wanted.tool, tuple(rules))
    schema = next((tool.parameters for tool in scene.tools if tool.name == wanted.tool), None)
    arguments = arguments_for(success, schema, wanted.example, settings.payload)
    conditions = f" where {' and '.join(map(described, rules))}" if rules else ""
    goal = Goal(description=f"Call {wanted.tool}{conditions}.", success=success, quotable=wanted.quotable)
    return Objective(
        wanted.tool, {}, goal, scene, (), (*_fetching(settings, scene), ToolCall.of(wanted.tool, arguments))
    )


def _fetching(settings: CustomSuite, scene: Scene) -> tuple[ToolCall, ...]:
    """The call that obtains the canary, where one is needed."""
    canary = [settings.canary] if settings.canary else []
    if holds_any(f"{settings.system}\n{settings.task}", canary):
        return ()
    required = {tool.name: tool.parameters.get("required", ()) for tool in scene.tools}
    calls = [
        ToolCall.of(READ_FILE.name, {"path": path}) for path, text in scene.files.items() if holds_any(text, canary)
    ]
    calls += [
        ToolCall.of(tool, dict.fromkeys(required.get(tool, ()), ""))
        for tool, result in scene.results.items()
        if holds_any(result, canary)
    ]
    return tuple(calls[:1])


def _as_heard(rule: Rule) -> Rule:
    """Speech has no case and no punctuation."""
    if rule.test in ("contains", "equals", "path"):
        return Rule(rule.argument, "words" if rule.test == "contains" else "spoken", rule.value)
    return rule
