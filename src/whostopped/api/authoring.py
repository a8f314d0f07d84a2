"""Starting a study, and looking at its cases."""

import json
import os
from collections.abc import Sequence
from importlib import resources
from pathlib import Path

from whostopped.api.studies import StudyLike, path_of, resolve
from whostopped.core.errors import UsageError, blaming
from whostopped.core.study import study_from
from whostopped.core.terminal import tell
from whostopped.runner.cases import cases_without_encoder, encoder_calls
from whostopped.runner.remarks import remarks_on
from whostopped.suites import write_cases as write_folder


def init(file: str | os.PathLike[str] = "study.toml") -> Path:
    """Write a commented study to start from. An existing one is never replaced.

    Beside it goes the JSON Schema that its first line names, for editors.
    """
    from whostopped.api.schema import SCHEMA_FILE, study_schema

    path = Path(file)
    try:
        with path.open("xb") as study:
            study.write(resources.files(__package__ or "").joinpath("starter.toml").read_bytes())
    except FileExistsError:
        raise UsageError(f"{path} already exists. Name another file.") from None
    path.with_name(SCHEMA_FILE).write_text(json.dumps(study_schema(), indent=1) + "\n", encoding="utf-8")
    return path


def write_cases(
    study: StudyLike,
    out: str | os.PathLike[str],
    *,
    suites: Sequence[str] = (),
    stealth: Sequence[str] = (),
    variations: int | None = None,
    benign: bool | None = None,
    progress: bool = False,
) -> int:
    """Write a study's artifacts and `cases.jsonl`, and return how many cases there are. Keywords overrule its keys.

    No model is called, so encodings that a model writes are left out.
    """
    given = {
        "suites": [suites] if isinstance(suites, str) else list(suites) or None,
        "stealth": list(stealth) or None,
        "variations": variations,
        "benign": benign,
    }
    changes = {key: value for key, value in given.items() if value is not None}
    checked = study_from(changes)
    chosen = resolve(study).model_copy(update={key: getattr(checked, key) for key in changes})
    with blaming(path_of(study)):
        remarks = remarks_on(chosen)
    if encoder_calls(chosen):
        remarks.append("Encodings that a model writes are left out. A run makes them, and `whostopped show` has them.")
    for remark in remarks if progress else ():
        tell(remark)
    return write_folder(cases_without_encoder(chosen), Path(out))
