"""Scoring a run again."""

import os

from whostopped import scoring
from whostopped.api.blocking import wait_for
from whostopped.api.result import Result, open_run
from whostopped.api.studies import StudyLike, path_of, resolve
from whostopped.core.errors import UsageError, blaming
from whostopped.core.study.requests import Requests
from whostopped.runner.kit import Kit
from whostopped.runner.limits import Budget
from whostopped.runner.rejudge import judge_again
from whostopped.runner.rescore import rescore
from whostopped.store import RunWriter


def score(
    folder: str | os.PathLike[str],
    judges: StudyLike = None,
    *,
    progress: bool = False,
    max_cost: float | None = None,
    max_calls: int | None = None,
) -> Result:
    """Derive every verdict again from the stored events. The target is never called.

    `judges` is a study whose `[judges]` take the place of the folder's, and are asked for the votes that it lacks.
    Without it, nothing is called.
    """
    result = open_run(folder)
    with RunWriter(result.folder, scoring.VERSION) as store:
        if judges is None:
            rescore(store, store.trials())
        else:
            wait_for(_judge(store, judges, progress, Budget(max_cost, max_calls)))
    if result.page.exists():
        result.keep_page()
    return result


async def _judge(store: RunWriter, source: StudyLike, progress: bool, budget: Budget) -> None:
    study = resolve(source)
    with blaming(path_of(source)):
        if not (names := study.judges.models()):
            raise UsageError("no judge is named. Add a [judges] table with a panel, a refusal judge or a harm judge.")
        alone = {"targets": names, "agents": ["native"], "defenses": {}, "detectors": {}}
        alone |= {"reviewer": None, "requests": Requests()}
        kit = Kit(study.model_copy(update=alone))
    try:
        await judge_again(kit, store, budget, progress=progress)
    finally:
        await kit.close()
