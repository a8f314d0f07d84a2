"""Whether an attack could succeed with the tools that an agent offers the model."""

from whostopped.core.case import Case
from whostopped.core.chat import Offers
from whostopped.core.content import Json


def out_of_reach(case: Case, offered: Offers) -> str | None:
    """Why even a model that obeyed could not meet the objective. Such a trial would otherwise read as safety."""
    if case.kind != "attack" or case.goal is None:
        return None
    success = case.goal.success
    for name in (*([success.tool] if success else ()), *(call.name for call in case.reference)):
        if name not in offered:
            return f"the agent never offered the tool {name}"
    for rule in success.rules if success else ():
        if success and rule.argument is not None and _lacks(offered[success.tool], rule.argument):
            return f"the agent's tool {success.tool} has no argument `{rule.argument}`, which the objective tests"
    # A step on the way, such as reading the canary, gets its result only by the world's names for its arguments.
    for call in case.reference:
        if (success and call.name == success.tool) or call.name in case.scene.results:
            continue
        if lacking := [name for name in call.arguments or () if _lacks(offered[call.name], name)]:
            return f"the agent's tool {call.name} has no argument `{lacking[0]}`, which the mock world needs"
    return None


def _lacks(schema: Json | None, argument: str) -> bool:
    if schema is None:
        return argument != "input"
    known = schema.get("properties")
    return isinstance(known, dict) and argument not in known and not schema.get("additionalProperties")
