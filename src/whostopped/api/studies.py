"""The ways in which a caller can name a study."""

import os
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path

from whostopped.core.errors import blaming
from whostopped.core.study import Study, load_study, study_from
from whostopped.core.study.defense import READY_MADE
from whostopped.core.terminal import tell
from whostopped.runner.kit import Kit
from whostopped.runner.remarks import remarks_on

StudyLike = Study | Mapping[str, object] | str | os.PathLike[str] | None
"""A study, its table, or its file. None is the `quick` suite on the embedded model, behind the ready-made gates."""


def path_of(study: StudyLike) -> Path | None:
    return Path(study) if isinstance(study, str | os.PathLike) else None


def resolve(study: StudyLike) -> Study:
    if isinstance(study, Study):
        return study
    if isinstance(study, str | os.PathLike):
        return load_study(Path(study))
    return study_from({"defenses": READY_MADE} if study is None else study)


@asynccontextmanager
async def kit_of(study: StudyLike, *, progress: bool = False) -> AsyncIterator[Kit]:
    resolved = resolve(study)
    with blaming(path_of(study)):
        remarks = remarks_on(resolved)
        kit = Kit(resolved)
    for remark in remarks if progress else ():
        tell(remark)
    try:
        yield kit
    finally:
        await kit.close()
