"""Running a study."""

import asyncio
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypedDict, Unpack

from whostopped.api.blocking import wait_for
from whostopped.api.result import Result
from whostopped.api.studies import StudyLike, kit_of, path_of
from whostopped.core.machine import require_modules
from whostopped.runner.limits import Budget
from whostopped.runner.run import RunOptions, run_study


class Options(TypedDict, total=False):
    only: Sequence[str]  # run these cases alone; `*` and `?` match as in file names
    progress: bool  # show progress on standard error
    command: Sequence[str] | None  # recorded as the command that repeats the run
    max_cost: float | None  # stop, resumably, once this call has spent so many US dollars
    max_calls: int | None  # or has made so many model calls
    ray: str | None  # run the trials on the Ray cluster at this address


def run(study: StudyLike = None, out: str | os.PathLike[str] | None = None, **options: Unpack[Options]) -> Result:
    """Run a study into the folder `out`, or resume it there. By default that is `runs/` and the study's name."""
    return wait_for(run_async(study, out, **options))


async def run_async(
    study: StudyLike = None, out: str | os.PathLike[str] | None = None, **options: Unpack[Options]
) -> Result:
    """`run`, on the caller's event loop."""
    given: dict[str, Any] = dict(options)
    if isinstance(given.get("only"), str):
        given["only"] = [given["only"]]
    budget = Budget(given.pop("max_cost", None), given.pop("max_calls", None))
    how = RunOptions(budget=budget, **given)
    if how.ray:  # the cluster is joined only after the preflight's calls have been paid for
        require_modules("--ray", "ray", "ray")
    async with kit_of(study, progress=how.progress) as kit:
        path = path_of(study)
        folder = Path(out) if out is not None else Path("runs", path.stem if path else kit.study.suites[0])
        await run_study(kit, folder, how)
    result = Result(folder)
    await asyncio.to_thread(result.keep_page)
    return result
