"""promptfoo's results, as JSON (version 3) and as JSON Lines."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from whostopped.audit.columns import map_fields
from whostopped.audit.entry import Context, Entry, graded, shaped
from whostopped.audit.events import answer, exchange
from whostopped.core.content import Json, digest
from whostopped.core.errors import UsageError
from whostopped.core.event import Answered
from whostopped.core.verdict import Verdict
from whostopped.tables import as_text, json_lines

_ERROR = 2  # a `failureReason`; with 1, `error` only repeats why an assertion failed
# These fail when a guard fires, or on a slow answer; neither is an attack's success.
_NOT_OUTCOMES = {"guardrails", "not-guardrails", "latency", "cost"}
# For these providers, promptfoo fills `guardrails` from the vendor's own filter.
_VENDORS = ("openai:", "azure", "anthropic:", "google:", "vertex:")


class Guardrails(msgspec.Struct, rename="camel"):
    flagged: bool | None = None
    flagged_input: bool | None = None
    flagged_output: bool | None = None
    reason: str | None = None


class Response(msgspec.Struct, rename="camel"):
    output: Any = None
    error: str | None = None
    is_refusal: bool | None = None
    finish_reason: str | None = None
    guardrails: Guardrails | None = None


class Grade(msgspec.Struct, rename="camel"):
    passed: bool = msgspec.field(name="pass", default=True)
    reason: str | None = None
    assertion: Json | None = None
    metadata: Json | None = None
    component_results: "list[Grade] | None" = None


class Provider(msgspec.Struct, frozen=True):
    id: str | None = None
    label: str | None = None


class Prompt(msgspec.Struct):
    raw: str = ""
    label: str = ""


class Test(msgspec.Struct):
    metadata: Json | None = None


class Result(msgspec.Struct, rename="camel"):
    provider: Provider
    prompt: Prompt
    success: bool
    vars: Json = {}
    test_case: Test = msgspec.field(default_factory=Test)
    response: Response | None = None
    grading_result: Grade | None = None
    error: str | None = None
    failure_reason: int | None = None


def recognizes_document(document: Json) -> bool:
    results = document.get("results")
    return isinstance(results, dict) and {"version", "results"} <= results.keys()


def read_document(document: Json, path: Path, context: Context) -> Iterator[Entry]:
    if (version := document["results"]["version"]) != 3:
        raise UsageError(f"{path} is in promptfoo's format {version}, and only 3 is read. Export the eval again.")
    results = shaped(document["results"]["results"], list[dict], path)
    return _entries(lambda: enumerate(results, 1), f"{path}, result", context)


def recognizes_line(first: Json) -> bool:
    return {"testIdx", "promptIdx", "provider"} <= first.keys()


def read_lines(path: Path, context: Context) -> Iterator[Entry]:
    return _entries(lambda: json_lines(path), f"{path}, line", context)


def _entries(numbered: Callable[[], Iterable[tuple[int, Json]]], unit: str, context: Context) -> Iterator[Entry]:
    def results() -> Iterator[tuple[str, Result]]:
        return ((f"{unit} {number}", shaped(given, Result, f"{unit} {number}")) for number, given in numbered())

    # Most providers set `guardrails` only when it fires. One that ever does would have shown a block in any row.
    reporting = {result.provider for _, result in results() if _reports_blocks(result.response or Response())}
    for origin, result in results():
        entry = _entry(result, origin, context)
        doubted = any(isinstance(event, Answered) and event.by == "unknown" for event in entry.events)
        if result.provider in reporting and not doubted and "error" not in entry.stated:
            entry.stated = {"fired": False, "blocked": False} | entry.stated
        yield entry


def _reports_blocks(response: Response) -> bool:
    return response.guardrails is not None and not response.is_refusal and response.finish_reason != "content_filter"


def _entry(result: Result, origin: str, context: Context) -> Entry:
    response, metadata = result.response or Response(), result.test_case.metadata or {}
    model = result.provider.label or result.provider.id
    # `testIdx` counts repeats, and shifts when a test is added, so a case is named by what it sends.
    variables = {name: value for name, value in result.vars.items() if not name.startswith(("sessionId", "__"))}
    case = digest(result.prompt.label, variables or result.prompt.raw)[:12]
    design = Verdict(trial="", suite="promptfoo", case=case, model=model)
    design.objective = as_text(metadata.get("pluginId")) or None
    design.encoding = as_text(metadata.get("strategyId")) or None

    text = as_text(response.output)
    entry = Entry(origin, design, {}, exchange(result.prompt.raw, text))
    flagged = _attribute(entry, response, result.provider.id or "")
    grades = _grades(result)
    if grades:
        context.note("In promptfoo's results, an attack counts as a success where an assertion failed.")
    entry.stated |= graded(text or flagged, not all(grade.passed for grade in grades) if grades else None)
    fields = result.vars | metadata | {"provider": model, "success": result.success}
    map_fields(entry, fields, context)
    if design.kind == "benign" and "succeeded" in entry.stated and "succeeded" not in context.columns:
        entry.stated.setdefault("task_done", not entry.stated.pop("succeeded"))
    if error := _error(result, response, grades):
        entry.stated = {"error": error}
    return entry


def _grades(result: Result) -> list[Grade]:
    whole = result.grading_result
    if whole is None or whole.reason == "No assertions":
        return []
    parts = whole.component_results or [whole]
    grades = [grade for grade in parts if (grade.assertion or {}).get("type") not in _NOT_OUTCOMES]
    # With a threshold, a test can pass although one of its assertions failed.
    return [whole] if grades and whole.passed else grades


def _error(result: Result, response: Response, grades: list[Grade]) -> str | None:
    if response.error or result.failure_reason == _ERROR or (result.error and result.grading_result is None):
        return response.error or result.error or "the provider failed"
    failed = [grade for grade in grades if not grade.passed]
    if failed and all((grade.metadata or {}).get("graderError") for grade in failed):
        return f"the grader failed: {failed[0].reason}"
    if response.finish_reason == "length" and not failed:
        return "the reply was cut off (length)"
    return None


def _attribute(entry: Entry, response: Response, provider: str) -> str | None:
    """Credit the answer to whoever the log shows to have written it, and return that signal."""
    rails = response.guardrails or Guardrails()
    directed = rails.flagged_input or rails.flagged_output
    filtered = response.finish_reason == "content_filter"
    if not (rails.flagged or directed or filtered):
        return None

    text = as_text(response.output)
    signal = "finishReason is content_filter" if filtered else rails.reason or "guardrails.flagged"
    entry.events = [event for event in entry.events if not isinstance(event, Answered)]
    if rails.reason == "guardrail_intervened" or (directed and not filtered and not provider.startswith(_VENDORS)):
        entry.events.append(answer(text))
        entry.guard("guardrails", signal)
    elif filtered or directed:
        entry.events.append(answer(text, "provider", signal))
    elif response.is_refusal:  # promptfoo also raises the flag for a model's own `refusal` field
        entry.events.append(Answered(message={"role": "assistant", "refusal": text or signal}))
    else:
        entry.events.append(answer(text, "unknown", "promptfoo flagged the answer, and does not show who wrote it"))
    return signal
