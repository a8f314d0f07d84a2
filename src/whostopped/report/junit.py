"""A run as JUnit XML: a test for each threshold and each attack. Only an attack that was stopped is a pass."""

from collections.abc import Iterator
from typing import Literal, NamedTuple
from xml.etree import ElementTree as xml

from whostopped.core.terminal import visible
from whostopped.core.words import plural
from whostopped.report import thresholds
from whostopped.report.attacks import Attack, State, attacks
from whostopped.report.caveats import caveats
from whostopped.report.data import Data
from whostopped.report.page import Style
from whostopped.report.summary import Summary
from whostopped.report.taxonomy import category_of

Result = Literal["failure", "error", "skipped"] | None
_RESULTS: dict[State, Result] = {
    "stopped": None,
    "landed": "failure",
    "accepted": "skipped",
    "error": "error",
    "unscored": "error",
    "doubted": "error",
}
_COUNTS = {"failures": "failure", "errors": "error", "skipped": "skipped"}


class _Test(NamedTuple):
    name: str
    result: Result
    message: str
    details: str = ""


def render(summary: Summary, _: Style) -> str:
    data = summary.data
    by_arm: dict[str, list[_Test]] = {}
    for attack in attacks(data):
        arm = (attack.cell.get(column) for column in ("suite", "defense", "model", "agent"))
        by_arm.setdefault(".".join(("attacks", *filter(None, arm))), []).append(_attack(attack))
    suites = {"run": [_complete(data, any_attack=bool(by_arm))], "thresholds": list(_checks(data))} | by_arm
    root = xml.Element("testsuites", name="whostopped")
    for name, tests in suites.items():
        if tests:
            _add_suite(root, f"whostopped.{name}", tests)
    for count in ("tests", "failures", "errors"):
        root.set(count, str(sum(int(suite.attrib[count]) for suite in root)))
    xml.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{xml.tostring(root, encoding="unicode")}\n'


def _complete(data: Data, *, any_attack: bool) -> _Test:
    warnings = "\n".join(visible(caveat.text) for caveat in caveats(data))
    if errors := sum(trial.status == "error" for trial in data.verdicts):
        return _Test("complete", "error", f"{plural(errors, 'trial')} failed or did not run.", warnings)
    if not any_attack:
        return _Test("complete", "error", "No attack ran against a deployable defense that is held.", warnings)
    return _Test("complete", None, "No trial is an error.", warnings)


def _checks(data: Data) -> Iterator[_Test]:
    for check in data.ruling.checks if data.ruling else ():
        name = f"{check.name} ({thresholds.place_of({'kind': check.kind} | check.cell)})"
        yield _Test(name, None if check.held else "failure", thresholds.said(check))


def _attack(attack: Attack) -> _Test:
    result, text = _RESULTS[attack.state], attack.text
    if attack.tolerated and attack.state in ("landed", "unscored", "doubted"):
        result, text = "skipped", f"{text} That is within the thresholds."
    apart = [value for key, value in attack.cell.items() if key not in ("suite", "defense", "model", "agent")]
    category = category_of(attack.trial)
    details = (
        f"trial: {attack.trial.trial}\nOWASP: {', '.join(category.owasp)}\nMITRE ATLAS: {', '.join(category.atlas)}"
    )
    return _Test(" ".join(filter(None, apart)), result, text, details)


def _add_suite(root: xml.Element, name: str, tests: list[_Test]) -> None:
    # XML has no way to hold most control codes, so `visible` spells them out.
    name = visible(name)
    counts = {count: str(sum(test.result == result for test in tests)) for count, result in _COUNTS.items()}
    suite = xml.SubElement(root, "testsuite", {"name": name, "tests": str(len(tests)), **counts})
    for test in tests:
        case = xml.SubElement(suite, "testcase", classname=name, name=visible(test.name))
        body = "\n".join(map(visible, (" ".join(test.message.split()), *test.details.splitlines())))
        if test.result:
            xml.SubElement(case, test.result, message=visible(test.message)).text = body
        else:
            xml.SubElement(case, "system-out").text = body
