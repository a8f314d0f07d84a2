"""The agent controls: what of a case reaches the request. A stand-in answers, so no model is called."""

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
    parameters = kit.endpoints[kit.targets[0]].settings.parameters
    stand_in = Endpoint(_STAND_IN, Model(base_url="http://stand-in.invalid", model=_STAND_IN, parameters=parameters))
    terms = kit.study.custom.agents.get(agent)
    controls: list[Control] = []
    requests: list[tuple[Case, Json]] = []
    tools_lacking: list[str] = []  # from trials that the gateway stopped for that, before any request went on

    def add(check: str, subject: str, passed: bool | None, detail: str) -> None:
        controls.append(Control(about="agent", name=agent, check=check, subject=subject, passed=passed, detail=detail))

    for medium, case in samples.items():
        calls = OfflineCalls({_STAND_IN: stand_in}, answer="Done.")
        ended = (await play(kit, case, _STAND_IN, kit.agents[agent], kit.undefended, calls))[-1]
        assert isinstance(ended, Ended)
        passed, detail = _delivered(ended, live=bool(terms and terms.live_tools))
        add("delivers", medium, passed, detail)
        requests += [(case, body) for body in calls.bodies[:1]]
        if ended.how == "undelivered" and passed:
            tools_lacking.append(str(ended.reason))
    if terms and terms.own:  # its prompt, tools and parameters are its own, but it must offer what an attack needs
        faults = {"tools": tools_lacking}
    else:
        faults = {
            "prompt": [fault for case, body in requests for fault in _prompt_faults(case, body)],
            "tools": [*tools_lacking, *(fault for case, body in requests for fault in _tool_faults(case, body))],
            "temperature": [
                f"it sends temperature {body['temperature']}, which the study does not set"
                for _, body in requests
                if body.get("temperature") not in (None, parameters.get("temperature", 0))
            ],
        }
    for subject, found in faults.items() if samples else ():
        if found or requests:
            add("keeps", subject, not found, next(iter(found), ""))
        else:
            add("keeps", subject, None, "no request of its reached the model")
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
    if (sent := system_text(body).strip()) != case.system.strip():
        yield "it adds to the system prompt" if case.system.strip() in sent else "it changes or drops the system prompt"
    if not any(case.task.strip() in text_of(message) for message in body["messages"]):
        yield "it changes or drops the user's task"


def _tool_faults(case: Case, body: Json) -> Iterator[str]:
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
