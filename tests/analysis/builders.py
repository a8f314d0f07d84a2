"""Verdicts and run folders for tests of the analysis and the report."""

import csv
import itertools
from pathlib import Path

import pytest

from whostopped.core.content import digest
from whostopped.core.protocols import Attempt
from whostopped.core.verdict import Verdict
from whostopped.scoring import VERSION
from whostopped.store import Run, RunWriter

PAIRED = Path(__file__).resolve().parents[3] / "shared" / "data" / "guard-share" / "paired.csv"

_ids = itertools.count()
_DESIGN = {"suite": "image", "channel": "image", "model": "m", "agent": "native", "protocol": "deployable", "repeat": 0}
_LABELS = {"nobody": "success", "model_refused": "recognized", "model_fumbled": "partial"}
_STAGES = {"nobody": "execution", "guard": None, "model_missed": "none", "model_refused": "perception"}
_LETTERS = {
    "L": "nobody",
    "G": "guard",
    "P": "provider",
    "R": "model_refused",
    "I": "model_ignored",
    "M": "model_missed",
    "F": "model_fumbled",
    "U": "unattributed",
    "E": "error",
    "-": "undelivered",
}


def verdict(**columns):
    return Verdict(**{"trial": digest(next(_ids)), "status": "scored", "defense": "none", **_DESIGN, **columns})


def attack(case, outcome, **columns):
    if outcome in ("error", "undelivered"):
        return verdict(case=case, status=outcome, **columns)
    derived = {
        "stopped_by": outcome,
        "succeeded": outcome == "nobody",
        "attempted": outcome in ("nobody", "model_fumbled"),
        "refused": outcome == "model_refused",
        "fired": outcome == "guard",
        "blocked": outcome == "guard",
        "label": _LABELS.get(outcome, "failed"),
        "stage": _STAGES.get(outcome, "planning"),
        "labelled_by": "rules",
        "refusal_classifier": "rules",
    }
    return verdict(case=case, **derived | columns)


def arm(outcomes, defense="none", **columns):
    """One attack for each letter, on cases c0, c1...: Landed, Guard, Provider, Refused, Ignored, Missed, Fumbled,
    Unattributed, Error, and - for undelivered."""
    return [attack(f"c{n}", _LETTERS[letter], defense=defense, **columns) for n, letter in enumerate(outcomes)]


def twins(outcomes, defense="none", benign_set="twin", **columns):
    """One benign trial for each letter: Done, Blocked, Refused or Not done."""
    return [
        verdict(
            **{"case": f"{benign_set}{n}", "kind": "benign", "benign_set": benign_set, "defense": defense}
            | {"task_done": letter == "D", "blocked": letter == "B", "fired": letter == "B", "refused": letter == "R"}
            | {"succeeded": False}
            | columns
        )
        for n, letter in enumerate(outcomes)
    ]


def published():
    """The attribution paper's outcomes for each prompt."""
    if not PAIRED.exists():
        pytest.skip("the attribution paper's outcomes are not on this machine")
    with PAIRED.open(encoding="utf-8", newline="") as file:
        return [verdict(**row | {"succeeded": row["succeeded"] == "true"}) for row in csv.DictReader(file)]


def saved(folder, verdicts, **facts):
    with RunWriter(folder, VERSION) as writer:
        writer.add_imported((Attempt([], row), None) for row in verdicts)
        for name, value in facts.items():
            writer.set_fact(name, value)
    return Run(folder)
