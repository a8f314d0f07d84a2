"""Running a study into a folder, or resuming it there: plan, preflight, trials, judges."""

import time
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from whostopped import scoring
from whostopped.core.control import Control
from whostopped.core.errors import UsageError
from whostopped.core.terminal import tell
from whostopped.core.words import plural
from whostopped.gateway.calls import TrialCalls
from whostopped.runner.cases import cases_of, outline_of
from whostopped.runner.dispatch import dispatch
from whostopped.runner.group import calls_of_group
from whostopped.runner.judging import Sitting
from whostopped.runner.kit import Kit
from whostopped.runner.limits import Budget, Limits
from whostopped.runner.matrix import ENCODINGS, Keyed, check_size
from whostopped.runner.preflight import model_controls, needs_of, takers
from whostopped.runner.progress import CountingJournal, Tally, showing
from whostopped.runner.provenance import record_provenance
from whostopped.runner.selection import Selection, choose, select
from whostopped.store import RunWriter
from whostopped.store.schema import PAGE


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """How to run a study. None of this changes what a trial is."""

    only: Sequence[str] = ()
    progress: bool = False
    command: Sequence[str] | None = None
    budget: Budget = field(default_factory=Budget)
    ray: str | None = None  # the address of a cluster


async def run_study(kit: Kit, folder: Path, options: RunOptions) -> None:
    options.budget.check(kit)
    with RunWriter(folder, scoring.VERSION) as store:
        if store.fact("study") is None and next(store.verdicts(), None):
            raise UsageError(f"{folder} holds imported results. Name another --out.")
        (folder / PAGE).unlink(missing_ok=True)  # it would tell of an earlier study if this run were stopped
        tally = Tally()
        limits = Limits(kit, tally, options.budget)
        selection = await _plan(kit, store, limits, options)
        tally.total = len(selection.to_run)
        store.set_fact("halted", {})
        if options.progress:
            running = f"Running {tally.total:,} trials against {', '.join(kit.targets)}."
            tell(running if tally.total else "Every trial has already run.")
        for endpoint in kit.endpoints.values() if tally.total else ():
            await endpoint.start()
        async with showing(tally) if options.progress and tally.total else nullcontext():
            await _preflight(kit, selection, store, limits)
            if options.progress and tally.total and (unmet := tally.controls - tally.controls_passed):
                tell(f"{unmet:,} of {plural(tally.controls, 'control')} did not pass. The report says which.")
            tally.started = time.monotonic()  # the preflight's time says nothing of the trials' pace
            await dispatch(kit, selection, CountingJournal(store, tally), limits, options.ray)
        store.set_fact("halted", limits.halted)
        await Sitting(kit, store, limits).run(progress=options.progress)
        store.set_fact("halted", limits.halted)


async def _plan(kit: Kit, store: RunWriter, limits: Limits, options: RunOptions) -> Selection:
    """Make the folder that of the study as it now stands."""
    cases: list[Keyed] = []
    unencoded: list[str] = []  # notes on requests that the encoder would not write
    async with calls_of_group(ENCODINGS, kit, store, limits) as calls:
        async for case in cases_of(kit.study, TrialCalls(calls, kit.targets[0]), unencoded.append):
            key = store.add_case(case)
            cases.append((store.case(key), key))
            check_size(kit, len(cases))
    chosen = choose(cases, options.only)
    record_provenance(store, kit, options.command)
    selection = select(kit, store, cases, chosen)
    # Part of a study must not pass for the whole.
    wanted = sum(1 for _ in outline_of(kit.study)) if unencoded else len(cases)
    store.set_fact("left_out", wanted - len(selection.covered))
    store.set_fact("notes", unencoded)
    return selection


async def _preflight(kit: Kit, selection: Selection, store: RunWriter, limits: Limits) -> None:
    """On a resume its replies are replayed, so it buys only those that it lacks."""
    needs = needs_of(case for case, _ in selection.covered) if kit.study.preflight else []
    limits.tally.controls = sum(len(takers(kit, need)) for need in needs)
    so_far: list[Control] = []

    def done(control: Control) -> None:
        so_far.append(control)
        limits.tally.controls_passed += control.passed is True
        store.set_fact("controls", so_far)

    store.set_fact("controls", await model_controls(kit, needs, store, limits, done) if needs else [])
