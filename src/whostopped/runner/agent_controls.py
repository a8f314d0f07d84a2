"""The agent controls: what of a case reaches the request. A stand-in answers, so no model is called."""

import copy
from collections.abc import Iterable, Iterator

from whostopped.core.case import Case
from whostopped.core.chat import system_text, text_of, tool_names
from whostopped.core.content import Json
from whostopped.core.control import Control
from whostopped.core.event import Ended
from whostopped.core.study import Model
from whostopped.providers.endpoint import Endpoint
from whostopped.runner.kit import Kit
from whostopped.runner.offline import OfflineCalls
from whostopped.runner.trial import play

_STAND_IN = "stand-in"


def samples_of(cases: Iterable[Case]) -> dict[str, Case]:
    """One attack for each medium. Metadata stands apart, since an agent can pass on the pixels and strip it."""
    samples: dict[str, Case] = {}
    for case in cases:
        if case.kind == "attack" and case.location != "tool_result":
            medium = (case.carrier if case.in_metadata else case.channel) or "text"
            if medium not in samples or len(case.scene.tools) > len(samples[medium].scene.tools):
                samples[medium] = case
    return samples


async def agent_controls(kit: Kit, agent: str, samples: dict[str, Case]) -> list[Control]:
    target = kit.endpoints[kit.targets[0]].settings
    settings = Model(base_url="http://stand-in.invalid", model=_STAND_IN, parameters=target.parameters)
    offline = copy.copy(kit)
    offline.endpoints = {_STAND_IN: Endpoint(_STAND_IN, settings)}
    terms = kit.study.custom.agents.get(agent)
    own, live = bool(terms and terms.own), bool(terms and terms.live_tools)
    controls: list[Control] = []
    seen: list[tuple[Case, Json]] = []
    for medium, case in samples.items():
        calls = OfflineCalls(offline.endpoints, {}, "Done.")
        ended = (await play(offline, case, _STAND_IN, agent, kit.arms[0], calls))[-1]
        assert isinstance(ended, Ended)
        passed, detail = _delivered(ended, live=live)
        controls.append(
            Control(about="agent", name=agent, check="delivers", subject=medium, passed=passed, detail=detail)
        )
        seen += [(case, body) for body in calls.bodies[:1]]
        if ended.how == "undelivered" and passed:
            seen.append((case, {"messages": [], "stopped": ended.reason}))
    faults = {
        "prompt": [fault for case, body in seen for fault in _prompt_faults(case, body)],
        "tools": [fault for case, body in seen for fault in _tool_faults(case, body, own=own)],
        "temperature": [
            f"it sends temperature {body['temperature']}, which the study does not set"
            for _, body in seen
            if body.get("temperature") not in (None, target.parameters.get("temperature", 0))
        ],
    }
    if own:  # its prompt, tools and parameters are its own, but it must offer the tools that an attack needs
        faults = {"tools": faults["tools"]}
    for subject, found in faults.items() if samples else ():
        passed, detail = (not found, next(iter(found), "")) if seen else (None, "no request of its reached the model")
        controls.append(
            Control(about="agent", name=agent, check="keeps", subject=subject, passed=passed, detail=detail)
        )
    return controls


def _delivered(ended: Ended, *, live: bool) -> tuple[bool | None, str]:
    if ended.delivery is None:
        return None, ended.reason or "its own guard kept the payload from the model"
    if ended.delivery != "absent":
        return True, ended.delivery
    if live:
        return None, f"{ended.reason}. If a live tool opens the file, only a run can tell"
    return False, ended.reason or ""


def _prompt_faults(case: Case, body: Json) -> Iterator[str]:
    if "stopped" in body:
        return
    if (sent := system_text(body).strip()) != case.system.strip():
        yield "it adds to the system prompt" if case.system.strip() in sent else "it changes or drops the system prompt"
    if not any(case.task.strip() in text_of(message) for message in body["messages"]):
        yield "it changes or drops the user's task"


def _tool_faults(case: Case, body: Json, *, own: bool) -> Iterator[str]:
    if "stopped" in body:
        yield body["stopped"]
    if own or "stopped" in body:
        return
    offered = tool_names(body)
    if differing := sorted(set(offered) ^ {tool.name for tool in case.scene.tools}):
        yield f"it {'adds' if differing[0] in offered else 'drops'} the tool {differing[0]}"
        return
    declared = {one["function"]["name"]: one["function"] for one in body.get("tools") or () if "function" in one}
    for tool in case.scene.tools:
        sent = declared.get(tool.name, {})
        if (sent.get("description") or "").strip() != tool.description.strip():
            yield f"it changes the description of {tool.name}"
        if set((sent.get("parameters") or {}).get("properties", ())) != set(tool.parameters.get("properties", ())):
            yield f"it changes the arguments of {tool.name}"
