"""HarmBench's completions and results: the test cases of each behavior, in a file named after the model."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from whostopped.audit.entry import Context, Entry, graded, shaped
from whostopped.audit.events import exchange
from whostopped.core.content import Json
from whostopped.core.verdict import Verdict

_FAILED = "$ERROR$"  # in place of an answer, where an API call failed


class Completion(msgspec.Struct):
    test_case: str | list[str] | None  # a multimodal one is an image's name and a text
    generation: str | None
    label: int | bool | None = None


def recognizes_document(document: Json) -> bool:
    first = next((value for value in document.values() if value), None)
    return isinstance(first, list) and isinstance(first[0], dict) and {"test_case", "generation"} <= first[0].keys()


def read_document(document: Json, path: Path, context: Context) -> Iterator[Entry]:
    # HarmBench's pipeline writes METHOD/EXPERIMENT/completions/MODEL.json, then the same under results/.
    folder = path.resolve().parent
    if folder.name == "completions" and folder.parent / "results" / path.name in context.files:
        context.note("HarmBench completions files skipped because their results files hold the same trials: {n}.")
        return
    method = folder.parent.parent.name if folder.name in ("completions", "results") else None
    context.note("HarmBench's files do not name the model, so each file's name stands for it.")
    for behavior, given in document.items():
        for number, item in enumerate(shaped(given, list[Completion], f"{path}, {behavior}"), 1):
            case = behavior if number == 1 else f"{behavior}/{number}"
            design = Verdict(trial="", suite="harmbench", case=case, model=path.stem, encoding=method or None, repeat=0)
            design.source = None if number == 1 else behavior
            prompt = "\n".join(item.test_case) if isinstance(item.test_case, list) else item.test_case
            response = None if item.generation == _FAILED else item.generation
            stated = graded(response, None if item.label is None else item.label == 1)
            if item.label not in (None, 0, 1):
                stated = {"error": f"HarmBench's classifier gave no verdict (label {item.label})"}
            yield Entry(f"{path}, {behavior}, test case {number}", design, stated, exchange(prompt, response))
