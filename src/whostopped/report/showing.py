"""Finding a trial, and printing its transcript."""

from collections.abc import Iterator

import msgspec

from whostopped.core.errors import UsageError
from whostopped.core.registry import nearest
from whostopped.core.verdict import DESIGN_COLUMNS
from whostopped.core.words import listed, plural
from whostopped.report.page import Style
from whostopped.report.terminal import paint, wrap
from whostopped.report.transcript import entries, outcome
from whostopped.report.words import UNATTAINABLE, name
from whostopped.store import Run, Trace
from whostopped.store.schema import MEDIA

_MOST_TRIALS = 12


def show(run: Run, name: str, width: int = 80, color: bool = False) -> str:
    """The transcript of the trial that has this id or whose id starts so, or of each trial of the case with this id."""
    style = Style(width=width, color=color)
    trials = _find(run, name)
    blocks = [line for trial in trials[:_MOST_TRIALS] for line in _trial(run.trace(trial), style)]
    if others := trials[_MOST_TRIALS:]:
        blocks += wrap(f"The case has {plural(len(others), 'more trial')}: {listed(others, 20)}.", style)
    return "\n".join(blocks).rstrip() + "\n"


def _find(run: Run, wanted: str) -> list[str]:
    starting = run.trials(wanted) if wanted else []
    if wanted in starting:
        return [wanted]
    # A case's whole id is surer than the start of a trial's.
    if of_case := [verdict.trial for verdict in run.verdicts() if verdict.case == wanted]:
        return of_case
    if len(starting) == 1:
        return starting
    if starting:
        raise UsageError(f"{len(starting):,} trials start with {wanted!r}. Give more of the id.")
    cases = list(dict.fromkeys(verdict.case for verdict in run.verdicts()))
    hint = nearest(wanted, cases[:2000]) if cases else ""
    hint = hint if hint.startswith("Did") and hint.isprintable() else "`whostopped export` lists them."
    raise UsageError(f"{run.folder} has no trial or case {wanted!r}. {hint}")


def _trial(trace: Trace, style: Style) -> Iterator[str]:
    verdict = trace.verdict
    yield from paint(wrap(f"Trial {verdict.trial}. {outcome(verdict)}", style), "bold", style)
    design, derived = [], []
    for column, value in msgspec.structs.asdict(verdict).items():
        if value is not None and column not in ("trial", "evidence", "error", "votes", "first_reply"):
            shown = UNATTAINABLE if (column, value) == ("protocol", "granted") else name(value)
            (design if column in DESIGN_COLUMNS else derived).append(f"{column}={shown}")
    yield from wrap(" ".join(design), style, "  ", "  ")
    yield from wrap(" ".join(derived), style, "  ", "  ")
    yield ""
    for entry in entries(trace):
        yield from paint(wrap(entry.heading, style, "", "    "), "bold", style)
        for label, text, media in entry.quotes:
            yield from wrap(f"{label} {MEDIA}/{media}" if media else label, style, "  ", "  ") if label else ()
            # Every quoted line carries the bar, so no text can pass for a step of the transcript.
            for line in text.replace("\r\n", "\n").expandtabs(4).split("\n") if text else ():
                yield from (piece.rstrip() for piece in wrap(line, style, "  | ", "  | "))
        yield ""
