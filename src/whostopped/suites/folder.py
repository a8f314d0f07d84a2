"""Write cases out as files, for a person to look at or another tool to use."""

import re
from collections.abc import Iterable
from pathlib import Path

from whostopped.core.case import Case
from whostopped.core.content import Media, digest, to_record
from whostopped.core.errors import UsageError
from whostopped.core.matching import holds_any
from whostopped.core.verdict import CASE_COLUMNS

_UNSAFE = re.compile(r"[^A-Za-z0-9_-]")


def _artifact(case: Case) -> Media:
    """What carries the payload: the attachment, what a tool returns, or else the message itself."""
    if media := case.file or case.artifact:
        return media
    returned = (*case.scene.files.values(), *case.scene.results.values()) if case.location == "tool_result" else ()
    text = next((text for text in returned if holds_any(text, [case.payload])), case.task)
    return Media.of(text.encode(), "text/plain")


def _stem(name: str) -> str:
    """Names come from users' suites too, so they may not be fit for a path."""
    safe = _UNSAFE.sub("_", name)[:100]
    return safe if safe == name else f"{safe}-{digest(name)[:8]}"


def write_cases(cases: Iterable[Case], folder: Path) -> int:
    """Write each artifact as `SUITE/CASE.EXT` and a line about it in `cases.jsonl`. Returns the number of cases."""
    count = 0
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "cases.jsonl").open("wb") as index:
            for case in cases:
                artifact = _artifact(case)
                file = f"{_stem(case.suite)}/{_stem(case.id)}.{artifact.extension}"
                (folder / file).parent.mkdir(exist_ok=True)
                (folder / file).write_bytes(artifact.data)
                row = {key: getattr(case, key) for key in (*CASE_COLUMNS, "system", "task", "payload", "unencoded")}
                index.write(to_record({"case": case.id, **row, "file": file}) + b"\n")
                count += 1
    except OSError as error:
        raise UsageError(f"Cannot write cases to {folder}: {error.strerror}. Choose another folder.") from None
    return count
