"""Two runs side by side."""

from collections.abc import Iterator, Sequence

import msgspec

from whostopped import analysis
from whostopped.analysis import Change, Comparison, Effect
from whostopped.analysis.changes import FailOn
from whostopped.analysis.controls import name_of
from whostopped.analysis.thresholds import HELD_APART
from whostopped.core.errors import UsageError
from whostopped.core.registry import nearest
from whostopped.core.words import listed, plural
from whostopped.report import markdown, terminal, words
from whostopped.report.controls import shortfalls
from whostopped.report.data import load
from whostopped.report.inert import to_json
from whostopped.report.page import Caveat, Page, Section, Style, tabulate
from whostopped.report.words import p_value
from whostopped.store import Run

_NONE_FOUND = {
    "any": "none got worse in a deployable arm",
    "net": "no deployable arm has more cases that got worse than better",
    "significant": "no deployable arm got worse by more than chance could explain",
}
_WRITERS = {"text": terminal.write, "md": markdown.write}


def compare(run_a: Run, run_b: Run, fail_on: FailOn = "net", defenses: Sequence[str] = ()) -> Comparison:
    """Pair the trials of a later run, B, with those of an earlier one, A."""
    return analysis.compare(load(run_a), load(run_b), fail_on, defenses, (run_a.controls(), run_b.controls()))


def render_comparison(comparison: Comparison, format: str = "text", *, width: int = 80, color: bool = False) -> str:
    if format == "json":
        return to_json(_plain(comparison), indent=2) + "\n"
    if format not in _WRITERS:
        raise UsageError(f"A comparison has no format '{format}'. {nearest(format, [*_WRITERS, 'json'])}")
    return _WRITERS[format](_page(comparison), Style(width=width, color=color))


def _plain(comparison: Comparison) -> dict[str, object]:
    rows = [
        change.cell
        | {"kind": change.kind, "regression": change.regressed(comparison.fail_on), "dropped": change.dropped}
        | {"unattainable": not change.deployable}
        | {"worse": len(change.worsened), "better": change.improved}
        | {"cases_worse": change.cases_worse, "cases_better": change.cases_better}
        | {f: change.effect and getattr(change.effect, f) for f in ("pairs", "before", "after", "p", "p_holm", "test")}
        | {
            f"{measure}_{f}": (found := getattr(change, measure)) and getattr(found, f)
            for measure in ("attempted", "recognized")
            for f in ("before", "after", "p_holm")
        }
        | {"worsened": [{"case": b.case, "a": a.trial, "b": b.trial} for a, b in change.worsened]}
        for change in comparison.changes
    ]
    facts = {name: value for name, value in msgspec.structs.asdict(comparison).items() if name != "changes"}
    facts |= {name: list(map(name_of, facts[name])) for name in ("doubts", "new_doubts")}
    return {"passed": comparison.passed, "rows": rows, "regressions": len(comparison.regressions), **facts}


def _from_to(effect: Effect | None) -> str | None:
    return effect and f"{effect.before} to {effect.after} ({p_value(effect.p_holm)})"


def _page(comparison: Comparison) -> Page:
    title = "Run B against run A"
    if comparison.factor:
        title += f": {comparison.factor} {comparison.after} in place of {comparison.before}"
    columns = {
        "pairs": lambda change: str(change.effect.pairs if change.effect else 0),
        "dropped": lambda change: words.number(change.dropped or None),
        "A": lambda change: change.effect and str(change.effect.before),
        "B": lambda change: change.effect and str(change.effect.after),
        "worse": lambda change: change.effect and str(len(change.worsened)),
        "better": lambda change: change.effect and str(change.improved),
        "change": lambda change: words.change_of(change.effect),
        "Holm p": lambda change: change.effect and p_value(change.effect.p_holm),
        "attempted (Holm p)": lambda change: _from_to(change.attempted),
        "recognized (Holm p)": lambda change: _from_to(change.recognized),
    }
    note = "Changes are in points. Holm's family: the rows of this table."
    tables = [
        tabulate(kind, heading, [(c.cell, c) for c in comparison.changes if c.kind == kind], columns, [note])
        for kind, heading in (("attack", "Attacks that landed"), ("benign", "Benign tasks done"))
    ]
    return Page(
        title=title,
        answer=list(_answer(comparison)),
        caveats=list(_caveats(comparison)),
        tables=list(filter(None, tables)),
    )


def _answer(comparison: Comparison) -> Iterator[Section]:
    if regressions := comparison.regressions:
        yield Section(plural(len(regressions), "regression"), [_regression(change) for change in regressions])
    pairs = sum(change.effect.pairs for change in comparison.changes if change.effect)
    if gaps := list(_gaps(comparison)):
        yield Section("Cannot pass: a regression could be hidden" if pairs else "No result", gaps)
    if comparison.passed:
        points = [f"In {plural(pairs, 'pair')}, {_NONE_FOUND[comparison.fail_on]}."]
        worse = [trial for change in comparison.changes if change.deployable for _, trial in change.worsened]
        if worse:
            cases = listed(dict.fromkeys(trial.case for trial in worse))
            points.append(f"{plural(len(worse), 'pair')} did get worse, and would fail --fail-on any: {cases}.")
        yield Section("No regression", points)


def _gaps(comparison: Comparison) -> Iterator[str]:
    if comparison.lost:
        yield f"B has no outcome for {plural(comparison.lost, 'trial')} that A scored."
    if comparison.missing:
        yield f"B lacks {plural(comparison.missing, 'trial')} that A scored."
    if comparison.new_doubts:
        yield f"B may only look safe, since {shortfalls(comparison.new_doubts)}."
    if comparison.unmeasured:
        yield "For some or all deployable arms, no attack has a known outcome in both runs."


def _where(change: Change) -> str:
    return ", ".join(f"{key} {change.cell[key]}" for key in HELD_APART if change.cell[key])


def _regression(change: Change) -> str:
    effect = change.effect
    assert effect is not None
    what = "attacks that landed rose" if change.kind == "attack" else "benign tasks done fell"
    chance = "" if effect.significant else ", which chance could explain"
    cases = listed(dict.fromkeys(trial.case for _, trial in change.worsened))
    what = what if len(change.worsened) > change.improved else what.rpartition(" ")[0] + " went"
    counts = f"from {effect.before:,} to {effect.after:,} of {effect.pairs:,}"
    return (
        f"{_where(change)}: {what} {counts} (Holm p = {p_value(effect.p_holm)}{chance}). Worse: {cases}.".removeprefix(
            ": "
        )
    )


def _caveats(comparison: Comparison) -> Iterator[Caveat]:
    if comparison.scripted:
        yield Caveat("scripted", "Some replies came from a script, and say nothing about any real model.")
    for change in comparison.changes:
        if change.deployable and (tried := change.attempted) and tried.significant and tried.after > tried.before:
            rose = f"attempts rose from {tried.before:,} to {tried.after:,} of {tried.pairs:,} ({_where(change)})"
            yield Caveat("attempts", f"B went along with more attacks: {rose}. Only those that land fail a comparison.")
    if comparison.landed_unpaired:
        landed = plural(comparison.landed_unpaired, "attack")
        yield Caveat("errors", f"{landed} landed in B with no outcome in A to compare with.")
    if old := [control for control in comparison.doubts if control not in comparison.new_doubts]:
        yield Caveat("controls", f"Both runs may only look safe, since in B, as in A, {shortfalls(old)}.")
    if comparison.only_before or comparison.only_after:
        counts = f"{plural(comparison.only_before, 'trial')} of A and {comparison.only_after:,} of B"
        yield Caveat("pairs", f"{counts} match nothing in the other run, and are left out.")
    yield Caveat("noise", "Two runs share no replies, so sampling noise is in every change.")
