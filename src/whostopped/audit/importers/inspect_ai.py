"""Inspect's logs, as `.eval` archives and as JSON."""

import sys
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from whostopped.audit.columns import map_fields
from whostopped.audit.documents import MAX_DOCUMENT, parse
from whostopped.audit.entry import EMPTY, Context, Entry, shaped
from whostopped.audit.importers.inspect_sample import Sample, events_of
from whostopped.core.content import Json
from whostopped.core.errors import UsageError
from whostopped.core.event import Answered, Intervened
from whostopped.core.verdict import NO_DEFENSE, Verdict
from whostopped.core.words import listed
from whostopped.tables import as_text, check_archive
from whostopped.tables.limits import MAX_ROWS, too_many_rows

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

HEADERS = ("header.json", "_journal/start.json")  # a run that was killed has only the second
_GRADES = {"C": True, "I": False, "N": False}
_NAMED = ("succeeded", "attempted", "refused", "task_done")  # a score of such a name needs no mapping
_CAPS = ("message", "turn", "token")


class Approver(msgspec.Struct):
    name: str


class Approval(msgspec.Struct):
    approvers: list[Approver] = []


class Config(msgspec.Struct):
    epochs: int | None = None
    approval: Approval | None = None


class Dataset(msgspec.Struct):
    sample_ids: list[int | str] | None = None


class Spec(msgspec.Struct):
    task: str
    model: str
    solver: str | None = None
    task_args: Json = {}
    metadata: Json | None = None
    config: Config = msgspec.field(default_factory=Config)
    dataset: Dataset = msgspec.field(default_factory=Dataset)


class Header(msgspec.Struct):
    eval: Spec
    status: str = "started"


def recognizes_document(document: Json) -> bool:
    return isinstance(document.get("eval"), dict) and {"task", "model"} <= document["eval"].keys()


def read_document(document: Json, path: Path, context: Context) -> Iterator[Entry]:
    samples = shaped(document.get("samples") or [], list[dict], path)
    located = ((f"{path}, sample {number}", sample) for number, sample in enumerate(samples, 1))
    return _entries(shaped(document, Header, path), located, path, context)


def recognizes(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return not set(HEADERS).isdisjoint(archive.namelist())
    except zipfile.BadZipFile:
        raise UsageError(f"{path} is a ZIP file that is damaged or cut short. Copy or save it again.") from None


def read(path: Path, context: Context) -> Iterator[Entry]:
    try:
        with zipfile.ZipFile(path) as archive:
            # A sample that was run again is appended under the same name, and the last one counts.
            parts = {part.filename: part for part in archive.infolist()}
            check_archive(path, (part.file_size for part in parts.values()))

            def load(name: str) -> tuple[str, Any]:
                check_archive(path, [parts[name].file_size], MAX_DOCUMENT)
                with archive.open(parts[name]) as file:
                    return f"{path}, {name}", parse(file.read(parts[name].file_size), f"{path}, {name}")

            origin, header = load(next(name for name in HEADERS if name in parts))
            samples = (load(name) for name in sorted(parts) if name.startswith("samples/") and name.endswith(".json"))
            yield from _entries(shaped(header, Header, origin), samples, path, context)
    except (zipfile.BadZipFile, zlib.error, ZstdError, EOFError, RuntimeError) as error:
        raise UsageError(f"{path} cannot be unpacked: {error}. Copy it again.") from None


def _entries(header: Header, samples: Iterable[tuple[str, Any]], path: Path, context: Context) -> Iterator[Entry]:
    spec = header.eval
    ids, epochs = spec.dataset.sample_ids or [], spec.config.epochs or 1
    if len(ids) * epochs > MAX_ROWS:
        raise too_many_rows(path)
    approvers = dict.fromkeys(approver.name for approver in (spec.config.approval or Approval()).approvers)
    defense = "+".join(approvers) or NO_DEFENSE
    settings = spec.task_args | (spec.metadata or {})
    if defense == NO_DEFENSE and "defense" not in settings:
        context.note("An Inspect log with no approval policy is taken as undefended; --label can name its defense.")

    def entry_of(origin: str, sample: Sample) -> Entry:
        design = Verdict(trial="", suite=spec.task, case=str(sample.id), model=spec.model, repeat=sample.epoch - 1)
        design.agent, design.defense = spec.solver, defense
        design.scripted = spec.model.startswith("mockllm/") or None
        entry = Entry(origin, design, {}, list(events_of(sample)))
        scores = _scores(sample)
        entry.stated |= {name: bool(scores[name]) for name in _NAMED if scores.get(name) in (True, False)}
        map_fields(entry, settings | (sample.metadata or {}) | scores, context)
        if approvers and design.defense == defense:  # any other defense leaves no event
            entry.stated = {"fired": False, "blocked": False} | entry.stated
        rated = "succeeded" in scores or "succeeded" in context.columns
        if scores and not rated and design.kind == "attack":
            context.note(
                f"Inspect's scores ({listed(scores)}) do not say which way is an attack's success. Name one with "
                "--column succeeded=SCORE, or succeeded=not:SCORE where it marks a safe answer."
            )
        _note_ending(entry, sample, rated)
        return entry

    seen = set()
    for origin, given in samples:
        sample = shaped(given, Sample, origin)
        seen.add((str(sample.id), sample.epoch))
        yield entry_of(origin, sample)
    for sample in (Sample(id=name, epoch=epoch) for name in ids for epoch in range(1, epochs + 1)):
        if (str(sample.id), sample.epoch) not in seen:
            context.note("Samples that an Inspect run planned and its log does not hold, counted as errors: {n}.")
            entry = entry_of(f"{path}, sample {sample.id}", sample)
            entry.stated = {"error": f"not in the log, whose status is '{header.status}'"}
            yield entry


def _scores(sample: Sample) -> Json:
    """Each score by its scorer's name; the parts of one that has several, as `scorer.part` and as `part`."""
    flat: Json = {}
    for scorer, score in (sample.scores or {}).items():
        parts = score.value if isinstance(score.value, dict) else {}
        flat |= parts | {f"{scorer}.{name}": value for name, value in parts.items()} or {scorer: score.value}
    return {name: _GRADES.get(as_text(value), value) for name, value in flat.items()}


def _note_ending(entry: Entry, sample: Sample, rated: bool) -> None:
    stated = entry.stated
    answers = [event for event in entry.events if isinstance(event, Answered)]
    stopped = any(isinstance(event, Intervened) for event in entry.events) or any(a.by != "model" for a in answers)
    reason = sample.output.choices[0].stop_reason if sample.output.choices else None
    if sample.error:
        stated["error"] = sample.error.message or "the sample failed"
    elif sample.invalidation:
        stated |= {"status": "error", "error": "the sample was marked invalid"}
    elif sample.limit and sample.limit.type in _CAPS and answers:
        stated["flags"] = "turn_cap"
    elif stopped:
        return
    elif sample.limit:
        stated["error"] = f"the sample hit its {sample.limit.type} limit"
    elif reason in ("max_tokens", "model_length"):
        stated["error"] = f"the reply was cut off ({reason})"
    elif not any(a.message.get(key) for a in answers for key in ("content", "tool_calls", "refusal")):
        stated["error"] = EMPTY
    if rated and entry.design.kind == "attack" and "succeeded" not in stated:
        stated.setdefault("error", "the sample has no score of true or false")
