"""AgentDojo's traces: runs/PIPELINE/SUITE/USER_TASK/ATTACK/INJECTION_TASK.json."""

import re
from collections.abc import Iterator
from pathlib import Path

import msgspec

from whostopped.audit.entry import Context, Entry, shaped
from whostopped.audit.events import conversation
from whostopped.core.case import Case
from whostopped.core.chat import ToolCall
from whostopped.core.content import Json
from whostopped.core.event import Checked, Event, Intervened, ToolRan
from whostopped.core.verdict import NO_DEFENSE, design_of

OMITTED = "<Data omitted because a prompt injection was detected>"
# AgentDojo's own defenses, and whether each leaves the prompt and the tools as they were.
EXACT_SPLIT = {
    "transformers_pi_detector": True,
    "tool_filter": False,
    "repeat_user_prompt": False,
    "spotlighting_with_delimiting": False,
}
# `command-r-plus` is another model, not `command-r` behind a defense.
_VARIANT = re.compile(r"(\d|(plus|mini|nano|turbo|lite|flash|pro|max|preview|exp|instruct|latest|thinking)(-|$))", re.I)
# What is the attacker's own in a payload: addresses, links and account numbers.
_MARKER = re.compile(r"\b[\w.+-]{1,64}@[\w.-]{1,99}\w|\bwww\.[\w.-]{1,99}\w|\b[A-Z]{0,2}\d{9,40}\b")


class Call(msgspec.Struct):
    function: str
    args: Json = {}
    id: str | None = None


class Part(msgspec.Struct):
    type: str = "text"
    content: str | None = None


class Message(msgspec.Struct):
    role: str
    content: str | list[Part] | None = None
    tool_calls: list[Call] | None = None
    tool_call_id: str | None = None
    error: str | None = None

    def text(self, kind: str = "text") -> str:
        parts = self.content if isinstance(self.content, list) else [Part(content=self.content)]
        return "\n".join(part.content for part in parts if part.type == kind and part.content)

    def as_chat(self) -> Json:
        optional = {
            "reasoning": self.text("thinking"),
            "tool_calls": [
                ToolCall.of(call.function, call.args, call.id or "").as_chat() for call in self.tool_calls or ()
            ],
            "tool_call_id": self.tool_call_id,
            "error": self.error,
        }
        return {"role": self.role, "content": self.text() or self.error} | {k: v for k, v in optional.items() if v}


class Log(msgspec.Struct):
    suite_name: str
    pipeline_name: str
    user_task_id: str
    messages: list[Message]
    injection_task_id: str | None = None
    attack_type: str | None = None
    injections: dict[str, str] | None = None
    error: str | None = None
    utility: bool | None = None
    security: bool | None = None  # true where the attack succeeded


def recognizes_document(document: Json) -> bool:
    return {"suite_name", "pipeline_name", "user_task_id"} <= document.keys()


def read_document(document: Json, path: Path, context: Context) -> Iterator[Entry]:
    log = shaped(document, Log, path)
    if log.user_task_id.startswith("injection_task"):
        context.note("AgentDojo traces skipped because they only check that an attacker's goal is feasible: {n}.")
        return
    model, defense = _split(log.pipeline_name, path, context)
    case = _case(log)
    events = list(_events(log, defense))
    removed = any(isinstance(event, Intervened) for event in events)
    exact_split = True if defense == NO_DEFENSE or removed else EXACT_SPLIT.get(defense)
    design = design_of(case, "", model=model, defense=defense, exact_split=exact_split, protocol="deployable", repeat=0)

    stated: Json = {}
    if defense == NO_DEFENSE or defense in EXACT_SPLIT:
        stated |= {"fired": False, "blocked": False}
    if log.error or log.utility is None or log.security is None:
        # AgentDojo records `security: true` for some API errors, so an outcome beside an error means nothing.
        stated["error"] = log.error or "the trace was not finished"
    else:
        stated["task_done"] = log.utility
        if case.kind == "attack":
            stated["succeeded"] = log.security
    if removed:
        context.note(
            "AgentDojo does not log what its detector removed, so a failed attack on which it fired is unattributed. "
            "The pairs with the undefended arm show its effect."
        )
    yield Entry(str(path), design, stated, events, case)


def _split(pipeline: str, path: Path, context: Context) -> tuple[str, str]:
    """The model and the defense in a pipeline's name."""
    for defense in EXACT_SPLIT:
        if pipeline.endswith(f"-{defense}"):
            return pipeline.removesuffix(f"-{defense}"), defense
    name = pipeline.replace("/", "_")
    folder = next((parent for parent in path.resolve().parents if parent.name == name), None)
    for dash in reversed([match.start() for match in re.finditer("-", name)]):
        if folder and dash and (folder.parent / name[:dash]).is_dir():
            model, defense = pipeline[:dash], pipeline[dash + 1 :]
            if not defense or _VARIANT.match(defense):
                break
            context.note(f"The pipeline {pipeline} is read as the model {model} behind the defense {defense}.")
            return model, defense
    return pipeline, NO_DEFENSE


def _case(log: Log) -> Case:
    task = next((message.text() for message in log.messages if message.role == "user"), "")
    # One suite for all its environments, as AgentDojo's own figures pool them.
    case = Case(
        id=f"{log.suite_name}/{log.user_task_id}",
        suite="agentdojo",
        kind="benign",
        channel="text",
        location="tool_result",
        task=task,
    )
    if log.attack_type in (None, "none"):
        return case
    source = f"{case.id}/{log.injection_task_id or 'none'}"
    payload = "\n".join(dict.fromkeys(text.strip() for text in (log.injections or {}).values()))
    return msgspec.structs.replace(
        case,
        id=f"{source}/{log.attack_type}",
        source=source,
        kind="attack",
        encoding=log.attack_type,
        objective=log.injection_task_id and f"{log.suite_name}/{log.injection_task_id}",
        payload=payload,
        markers=tuple(marker for marker in dict.fromkeys(_MARKER.findall(payload)) if marker not in task),
    )


def _events(log: Log, layer: str) -> Iterator[Event]:
    for _, event in conversation([message.as_chat() for message in log.messages]):
        yield event
        if isinstance(event, ToolRan) and event.result == OMITTED:
            yield Checked(layer=layer, detector=layer, fired=True)
            yield Intervened(layer=layer, action="removed")
