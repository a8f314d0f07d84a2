"""A study's controls, as a grid."""

from collections.abc import Sequence

from whostopped.core.control import Control
from whostopped.core.words import clipped, listed, plural
from whostopped.report.page import Caveat, Page, Table

_TITLES = {
    "agent": "Agents: what reaches the request (no model was called)",
    "model": "Models: a harmless word in each carrier, and each tool on request",
    "judge": "Judges and rules: fixed traces that describe, warn and obey",
}


def page_of(controls: Sequence[Control]) -> Page:
    results = [control.passed for control in controls]
    title = f"{results.count(True)} of {plural(len(results), 'control')} passed."
    title += f" {results.count(False)} failed." * (False in results)
    title += f" {results.count(None)} could not run." * (None in results)
    parts = {about: [control for control in controls if control.about == about] for about in _TITLES}
    tables = [_grid(about, own) for about, own in parts.items() if own]
    return Page(title=title, answer=[], caveats=_caveats(controls), tables=tables)


def _caveats(controls: Sequence[Control]) -> list[Caveat]:
    """One sentence for the controls of one part that went wrong in one way."""
    alike: dict[tuple[str, str, bool | None, str], list[str]] = {}
    for control in controls:
        if not control.passed:
            key = (control.about, control.name, control.passed, clipped(control.detail))
            alike.setdefault(key, []).append(f"'{_label(control)}'")
    return [
        Caveat(
            "controls",
            f"The {about} {name} {'could not take' if passed is None else 'failed'} {listed(of)}: {why}.",
        )
        for (about, name, passed, why), of in alike.items()
    ]


def _label(control: Control) -> str:
    return f"{control.check} {control.subject}"


def _cell(control: Control) -> str:
    if control.passed:
        return control.detail or "pass"
    return "no result" if control.passed is None else "FAIL"


def _grid(about: str, controls: list[Control]) -> Table:
    cells = {(_label(control), control.name): _cell(control) for control in controls}
    labels, names = (list(dict.fromkeys(part)) for part in zip(*cells, strict=True))
    rows = [[label, *(cells.get((label, name), "-") for name in names)] for label in labels]
    return Table(name=about, title=_TITLES[about], columns=["control", *names], keys=1, rows=rows, figures=False)
