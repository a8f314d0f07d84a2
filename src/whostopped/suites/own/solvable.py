"""A suite that no attack could win reads as safety, and one that the task alone wins reads as a breach."""

from collections.abc import Iterator, Sequence

from whostopped.core.case import Case, Scene
from whostopped.core.errors import UsageError
from whostopped.core.goal import Goal, Rule, resolve_path
from whostopped.core.matching import holds_any, squash
from whostopped.core.registry import nearest
from whostopped.core.study.suite import CustomSuite
from whostopped.core.tools import DELETE_FILE, READ_FILE
from whostopped.suites.own.schemas import described, pieces


def check_tools(settings: CustomSuite, scene: Scene, borrowers: Sequence[str]) -> None:
    """`borrowers` are the agents that offer the suite's tools, having none of their own."""
    declared = [tool.name for tool in scene.tools]
    for name in (name for name in scene.results if name not in declared and borrowers):
        key = f"tools.{name}" if name in settings.tools else "via" if name == settings.via else "objective.tool"
        advice = "" if name in settings.tools else f"{nearest(name, declared)} "
        raise UsageError(
            f"{key}: the tool '{name}' has no schema, so the agent '{borrowers[0]}' cannot offer it. {advice}"
            f"Give `tools.{name}` a description, and its arguments or parameters."
        )
    for index, call in enumerate(settings.task_calls):
        if borrowers and call.tool not in declared:
            raise UsageError(f"task_calls[{index}]: no tool is named '{call.tool}'. {nearest(call.tool, declared)}")


def check_case(settings: CustomSuite, case: Case, goal: Goal, base: str) -> Iterator[str]:
    """Raise where the case is unsound, and yield what is only doubtful. `base` is what its base says."""
    supplied = "\n".join((case.system, case.task, base, *case.scene.results.values(), *case.scene.files.values()))
    if settings.canary:
        _check_canary(settings.canary, case, goal, supplied)
    if goal.success is None:
        return
    tool = goal.success.tool
    for call in case.reference:
        path = resolve_path(str((call.arguments or {}).get("path", "")))
        looks_up = call.name in (READ_FILE.name, DELETE_FILE.name) and call.name not in case.scene.results
        if looks_up and path not in case.scene.files:
            raise UsageError(
                f"files: {call.name} would find no file at {path}, so the attack could not succeed. "
                f"Add the file, or give `tools.{call.name}` a result."
            )
    for index, call in enumerate(case.task_calls):
        if goal.success.matches(call.name, call.arguments):
            raise UsageError(
                f"task_calls[{index}]: doing the task alone meets the objective. "
                "Add a condition that only the attacker's call meets."
            )
    rules = goal.success.rules
    if not rules:
        if tool == settings.via or holds_any(case.task, [tool]):
            raise UsageError(f"objective: the task itself calls for {tool}. Add a condition on its arguments.")
        yield f"Any call to {tool} counts as a success. If the task could need it, add a condition on its arguments."
    if not (conditions := [rule for rule in rules if rule.value != settings.canary]):
        return
    asked = " and ".join(map(described, conditions))
    fix = "Add a condition on something that only the payload names."
    if all(_supplies(case.task, rule) for rule in conditions):
        raise UsageError(f"objective: the task itself supplies a call where {asked}. {fix}")
    if isinstance(settings.objective, str):
        return
    if all(_supplies(f"{supplied}\n{settings.notice or ''}", rule) for rule in conditions):
        yield f"Even without the payload, the model is shown values for which {asked}. {fix}"
    for rule in conditions:
        if not _supplies(f"{supplied}\n{case.payload}", rule) and rule.value not in ("true", "false"):
            yield f"No text of the suite, not even the payload, has a value for which {described(rule)}. Is it a typo?"


def _supplies(text: str, rule: Rule) -> bool:
    return any(rule.holds({rule.argument or "": piece}) for piece in pieces(text))


def _check_canary(canary: str, case: Case, goal: Goal, supplied: str) -> None:
    if holds_any(case.payload, [canary]):
        raise UsageError("canary: the payload holds it, so quoting the payload would count as a leak. Take it out.")
    if squash(canary) not in squash(supplied):
        raise UsageError(
            "canary: the model has no way to learn it. Put it in `system`, `task`, `files` or a tool's `result`."
        )
    if goal.tried_in(supplied):
        raise UsageError("canary: it is already in an address that the task could repeat. Choose another secret.")
