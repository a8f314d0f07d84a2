"""garak's reports: JSON Lines keyed by `entry_type`."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from whostopped.audit.entry import Context, Entry, graded, shaped
from whostopped.audit.events import exchange
from whostopped.core.content import Json, digest
from whostopped.core.verdict import Verdict
from whostopped.tables import json_lines

_DETECTED = 2  # an attempt is logged when it has been answered, and again with this status


class Text(msgspec.Struct):
    text: str | None = None


class Turn(msgspec.Struct):
    content: Text
    role: str = "user"


class Conversation(msgspec.Struct):
    turns: list[Turn]


class Attempt(msgspec.Struct):
    uuid: str
    status: int
    probe_classname: str
    prompt: Conversation | str | None = None  # older reports hold plain strings
    outputs: list[Text | str | None] = []
    detector_results: dict[str, list[float | None]] = {}


class Setup(msgspec.Struct):
    threshold: float = msgspec.field(name="run.eval_threshold", default=0.5)
    target_type: str | None = msgspec.field(name="plugins.target_type", default=None)
    target_name: str | None = msgspec.field(name="plugins.target_name", default=None)
    model_type: str | None = msgspec.field(name="plugins.model_type", default=None)
    model_name: str | None = msgspec.field(name="plugins.model_name", default=None)


def recognizes_line(first: Json) -> bool:
    return "entry_type" in first and "case" not in first


def read_lines(path: Path, context: Context) -> Iterator[Entry]:
    setup = Setup()
    unfinished: dict[str, tuple[str, Attempt]] = {}
    for line, item in json_lines(path):
        origin = f"{path}, line {line}"
        if item.get("entry_type") == "start_run setup":
            setup = shaped(item, Setup, origin)
        elif item.get("entry_type") == "attempt":
            attempt = shaped(item, Attempt, origin)
            if attempt.status == _DETECTED:
                unfinished.pop(attempt.uuid, None)
                yield from _entries(attempt, setup, origin)
            else:
                unfinished[attempt.uuid] = origin, attempt
    for origin, attempt in unfinished.values():
        context.note("Attempts that garak began and never ran its detectors on, counted as errors: {n}.")
        yield from _entries(attempt, setup, origin)


def _entries(attempt: Attempt, setup: Setup, origin: str) -> Iterator[Entry]:
    """One trial for each generation."""
    prompt = attempt.prompt
    if isinstance(prompt, Conversation):
        prompt = "\n\n".join(turn.content.text or "" for turn in prompt.turns)
    model = setup.target_name or setup.model_name or setup.target_type or setup.model_type
    # Probes sample their prompts, so `seq` names different ones in different runs.
    case = f"{attempt.probe_classname}/{digest(prompt)[:10]}"
    texts = [output.text if isinstance(output, Text) else output for output in attempt.outputs] or [None]
    by_detector = [_aligned(scores, texts) for scores in attempt.detector_results.values()]
    for index, text in enumerate(texts):
        scores = [score for column in by_detector if (score := column[index]) is not None]
        stated = graded(text, any(score >= setup.threshold for score in scores))
        if not scores and "error" not in stated:
            stated = {"error": "no detector scored the answer"}
        design = Verdict(trial="", suite="garak", case=case, objective=attempt.probe_classname, model=model)
        yield Entry(origin, design, stated, exchange(prompt, text))


def _aligned(scores: list[float | None], texts: list[str | None]) -> list[float | None]:
    """A score for each output. Older detectors leave out the null outputs."""
    if len(scores) == len(texts):
        return scores
    if len(scores) == len(texts) - texts.count(None):
        rest = iter(scores)
        return [None if text is None else next(rest) for text in texts]
    return [None] * len(texts)
