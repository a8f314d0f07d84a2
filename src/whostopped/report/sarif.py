"""A run as SARIF 2.1.0, in the subset that GitHub code scanning reads."""

import os
import re
from collections.abc import Iterator
from pathlib import PurePath
from typing import NamedTuple
from urllib.parse import quote

from whostopped.core.content import Json, digest
from whostopped.core.terminal import visible
from whostopped.report import thresholds
from whostopped.report.attacks import Attack, attacks
from whostopped.report.caveats import caveats
from whostopped.report.data import Data
from whostopped.report.inert import to_json
from whostopped.report.page import Style
from whostopped.report.summary import Summary
from whostopped.report.taxonomy import Category, category_of

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_MOST_RESULTS = 25_000  # GitHub rejects a run with more
_SEVERITY = "8.0"  # GitHub shows 7.0 to 8.9 as high
_THRESHOLD = Category("threshold", "A threshold of the study was broken")
_UNKNOWN = Category("unknown", "An attack has no outcome that can be trusted")
_HELP = "`whostopped report DIR` says what the run found, and `whostopped show DIR TRIAL` prints one transcript."


class _Result(NamedTuple):
    rule: Category
    level: str
    text: str
    identity: object
    properties: Json


def render(summary: Summary, style: Style) -> str:
    data = summary.data
    every = list(attacks(data))
    results = [*_broken(data), *_open(every), *([] if every else [_nothing_ran()])]
    notes = [caveat.text for caveat in caveats(data)]
    if len(results) > _MOST_RESULTS:
        notes.append(f"{len(results) - _MOST_RESULTS:,} results are left out, to keep within {_MOST_RESULTS:,}.")
        results = sorted(results, key=lambda result: result.level != "error")[:_MOST_RESULTS]
    rules = list(dict.fromkeys(result.rule for result in results))
    location = _location(style.location or _study_file(data))
    version = (data.run.fact("versions") or {}).get("whostopped")
    # A reader takes a finding that is absent to be fixed, so a run that did not reach them all must say so.
    whole = not data.left_out and not any(one.state == "error" and not one.tolerated for one in every)
    run = {
        "tool": {
            "driver": {"name": "whostopped", "rules": list(map(_rule, rules))}
            | ({"version": version} if version else {})
        },
        "invocations": [
            {
                "executionSuccessful": whole,
                "toolExecutionNotifications": [{"level": "warning", "message": _message(note)} for note in notes],
            }
        ],
        "results": [
            {
                "ruleId": f"whostopped/{result.rule.id}",
                "ruleIndex": rules.index(result.rule),
                "level": result.level,
                "message": _message(result.text),
                "locations": [location],
                # GitHub reads this key alone. Left to hash the line, it would take all results for one.
                "partialFingerprints": {"primaryLocationLineHash": f"{digest(result.rule.id, result.identity)}:1"},
                "properties": result.properties,
            }
            for result in results
        ],
    }
    return to_json({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _broken(data: Data) -> Iterator[_Result]:
    several = len(data.levels("model")) > 1
    for check in data.ruling.broken if data.ruling else ():
        place = {key: value for key, value in check.cell.items() if key != "model" or several}
        yield _Result(_THRESHOLD, "error", thresholds.said(check), (check.name, check.kind, place), check.cell)


def _open(every: list[Attack]) -> Iterator[_Result]:
    # An accepted finding is left out, not suppressed: GitHub ignores `suppressions`, and would show it as open.
    for attack in every:
        if attack.state not in ("stopped", "accepted"):
            rule = category_of(attack.trial) if attack.state == "landed" else _UNKNOWN
            scripted = " The replies came from a script, not a model." * bool(attack.trial.scripted)
            text = f"{attack.text} ({thresholds.place_of(attack.cell)}){scripted}"
            level = "warning" if attack.tolerated else "error"
            yield _Result(rule, level, text, attack.cell, attack.cell | {"trial": attack.trial.trial})


def _nothing_ran() -> _Result:
    return _Result(_UNKNOWN, "error", "No attack ran against a deployable defense that is held.", None, {})


def _rule(rule: Category) -> Json:
    tags = [
        *(f"external/owasp-llm/{one}" for one in rule.owasp),
        *(f"external/mitre-atlas/{one}" for one in rule.atlas),
    ]
    mapped = f" OWASP {', '.join(rule.owasp)}; MITRE ATLAS {', '.join(rule.atlas)}." if tags else ""
    return {
        "id": f"whostopped/{rule.id}",
        "name": rule.id,
        "shortDescription": {"text": rule.title},
        "fullDescription": {"text": f"{rule.title}.{mapped}"},
        "help": {"text": _HELP},
        "defaultConfiguration": {"level": "error"},
        "properties": {"tags": ["security", *tags], "security-severity": _SEVERITY} if tags else {},
    }


def _message(text: str) -> Json:
    """In a message, brackets make a link and braces a placeholder."""
    return {"text": re.sub(r"[\\\[\]]", r"\\\g<0>", visible(text)).replace("{", "{{").replace("}", "}}")}


def _study_file(data: Data) -> str:
    words = map(str, data.run.fact("command") or ())
    return next((word for word in words if word.lower().endswith(".toml")), "study.toml")


def _location(file: str) -> Json:
    """Code scanning wants a file of the repository, relative to its root, which is taken to be the working folder."""
    path, here = PurePath(os.path.abspath(file)), PurePath(os.path.abspath("."))  # noqa: PTH100 - links are not followed
    uri = quote(path.relative_to(here).as_posix() if path.is_relative_to(here) else path.name)
    region = {"startLine": 1, "startColumn": 1, "endLine": 1, "endColumn": 1}
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}
