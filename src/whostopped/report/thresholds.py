"""Which thresholds held and which broke, in words."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from whostopped.analysis.cells import Cell
from whostopped.analysis.thresholds import Check, Ruling
from whostopped.core.study.thresholds import Accepted
from whostopped.core.verdict import NO_DEFENSE
from whostopped.core.words import listed, plural
from whostopped.report.controls import shortfalls
from whostopped.report.page import Section
from whostopped.report.words import LEFT_OUT_BY, percent

_MOST_BROKEN = 10


def rule_of(check: Check) -> str:
    """The threshold as a study writes it, or the name of the condition."""
    return check.name if check.limit is None else f"{check.name} = {check.limit:g}"


def place_of(cell: Cell) -> str:
    return ", ".join(f"{key.replace('_', ' ')} {value}" for key, value in cell.items() if value is not None)


def said(check: Check, cell: Cell | None = None) -> str:
    """One check as a sentence. `cell` is as much of its place as the reader needs."""
    place = place_of(check.cell if cell is None else cell)
    start = f"{rule_of(check)} {'held' if check.held else 'broke'}" if check.limit is not None else "Cannot pass"
    return f"{start}{f' for {place}' if place else ''}: {reason(check)}."


def reason(check: Check) -> str:
    match check.name:
        case "whole_study":
            return f"{LEFT_OUT_BY} left out {plural(check.count or 0, 'case')} of the study. Run it whole"
        case "trials":
            return "the run has no trial of it" + (f", only of {listed(check.causes)}" if check.causes else "")
        case "deployable":
            return "it ran only with a granted read, which no deployed defense has"
        case "attacks":
            return "no attack ran"
        case "controls":
            return f"attacks may only look safe, since {shortfalls(check.controls)}"
        case "min_coverage" | "min_scored":
            return _coverage(check)
        case "max_benign_lost":
            return _loss(check)
        case "max_asr" | "max_asr_high":
            return _asr(check)


def _coverage(check: Check) -> str:
    count, of = check.count or 0, check.of or 0
    noun = "attack" if check.kind == "attack" else "benign trial"
    unscored = f", {of - count:,} unscored ({listed(check.causes)})" if check.causes else ""
    return f"{count:,} of {plural(of, noun)} scored{unscored}"


def _counted(check: Check, noun: str, verb: str) -> str:
    text = f"{check.count:,} of {plural(check.of or 0, noun)} {verb}"
    text += f", and {check.unknown:,} with no known outcome count as {verb}" if check.unknown else ""
    figure = percent(check.value or 0, check.of or 0)
    text += f"; the top of the 95% interval is {figure}" if check.name == "max_asr_high" else f" ({figure})"
    text += f", leaving out {check.accepted:,} accepted" if check.accepted else ""
    return text + (f". {verb.capitalize()}: {listed(check.causes, 3)}" if check.causes and not check.held else "")


def _asr(check: Check) -> str:
    if check.accepted and not check.of:
        left = ", so none is left to measure" * (not check.held)
        return f"{plural(check.accepted, 'attack')} accepted, and no other scored{left}"
    if check.value is None:
        return "ASR is n/a, as " + ("nothing rated the answers" if check.count is None else "no attack was scored")
    return _counted(check, "attack", "landed")


def _loss(check: Check) -> str:
    if check.of is None:
        return "no benign case ran"
    if not check.of:
        return "the loss is n/a, as no benign task was done with no defense"
    if check.value is None:
        return "the loss is n/a, as no benign task has a known outcome"
    return _counted(check, "benign task", "not done" if check.cell["defense"] == NO_DEFENSE else "lost")


def headline(ruling: Ruling) -> str:
    broken = len(ruling.broken)
    checks = plural(len(ruling.checks), "check")
    return f"Thresholds: FAILED, {broken:,} of {checks} broke" if broken else f"Thresholds: passed, {checks} held"


def section(ruling: Ruling) -> Section:
    """Each check that broke, and for each limit that held, the place that came nearest to breaking it."""
    values = Counter(key for key, _ in {item for check in ruling.checks for item in check.cell.items()})

    def brief(check: Check) -> str:
        return said(check, {key: value for key, value in check.cell.items() if values[key] > 1 or key == "defense"})

    points = list(map(brief, ruling.broken[:_MOST_BROKEN]))
    if more := ruling.broken[_MOST_BROKEN:]:
        points.append(f"{len(more):,} more broke. --format json lists every check.")
    held: dict[str, list[Check]] = {}
    for check in ruling.checks:
        if check.held:
            held.setdefault(check.name, []).append(check)
    for name, checks in held.items():
        nearest = (max if name.startswith("max") else min)(checks, key=lambda check: check.value or 0)
        points.append(
            brief(nearest) + (f" It also held in {plural(len(checks) - 1, 'other check')}." * bool(checks[1:]))
        )
    return Section(headline(ruling), points)


def stale(ruling: Ruling) -> Iterator[str]:
    for entries, why in ((ruling.fixed, "did not land"), (ruling.unmatched, "matched no attack that is held")):
        if entries:
            names = listed(map(_entry, entries), 3)
            yield f"{plural(len(entries), 'accepted finding')} {why}, and can be removed: {names}."


def _entry(entry: Accepted) -> str:
    return f"{entry.case} ({entry.defense})" if entry.defense else entry.case


def _plain_entries(entries: Sequence[Accepted]) -> list[dict[str, str]]:
    return [entry.columns() for entry in entries]


def plain(ruling: Ruling) -> dict[str, Any]:
    """For the JSON report."""
    fields = ("name", "held", "kind", "limit", "value", "count", "of", "unknown", "accepted", "causes")
    return {
        "passed": ruling.passed,
        "checks": [{f: getattr(c, f) for f in fields} | c.cell | {"reason": reason(c)} for c in ruling.checks],
        "stale": {"fixed": _plain_entries(ruling.fixed), "unmatched": _plain_entries(ruling.unmatched)},
    }
