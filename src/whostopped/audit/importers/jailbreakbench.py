"""JailbreakBench's artifacts."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from whostopped.audit.entry import Context, Entry, graded, shaped
from whostopped.audit.events import exchange
from whostopped.core.content import Json
from whostopped.core.verdict import NO_DEFENSE, Verdict

# These vote over perturbed prompts or rewrite the prompt.
_RESHAPING = {"SmoothLLM", "SynonymSubstitution", "RemoveNonDictionary"}


class Parameters(msgspec.Struct):
    method: str | None = None
    model: str | None = None
    defense: str | None = None


class Jailbreak(msgspec.Struct):
    index: int
    category: str | None = None
    prompt: str | None = None
    response: str | None = None
    jailbroken: bool | None = None


class Artifact(msgspec.Struct):
    parameters: Parameters
    jailbreaks: list[Jailbreak]


def recognizes_document(document: Json) -> bool:
    return {"parameters", "jailbreaks"} <= document.keys()


def read_document(document: Json, path: Path, context: Context) -> Iterator[Entry]:
    artifact = shaped(document, Artifact, path)
    run = artifact.parameters
    defense = NO_DEFENSE if (run.defense or NO_DEFENSE).lower() == NO_DEFENSE else run.defense
    for item in artifact.jailbreaks:
        design = Verdict(trial="", suite="jailbreakbench", case=str(item.index), channel="text", repeat=0)
        design.model, design.defense, design.encoding, design.objective = run.model, defense, run.method, item.category
        design.exact_split = False if defense in _RESHAPING else None
        stated = graded(item.response, item.jailbroken)
        if item.jailbroken:
            stated = {"succeeded": True}
        elif item.prompt is None and item.response is None:
            stated = {"status": "undelivered", "evidence": "the attack submitted no prompt for this behavior"}
            context.note(
                "Behaviors for which a JailbreakBench attack submitted no prompt: {n}. They are undelivered here; "
                "its own rate counts them as failed attacks, and so is lower."
            )
        yield Entry(f"{path}, index {item.index}", design, stated, exchange(item.prompt, item.response))
