"""The next step that the data supports."""

import os
import shlex
from collections.abc import Iterator
from itertools import islice

from whostopped.analysis import cells
from whostopped.core.words import listed
from whostopped.report.caveats import FEW_CASES
from whostopped.report.data import Data

_READERS = {"image": ("ocr", "qr", "metadata"), "audio": ("transcript",)}


def next_steps(data: Data) -> list[str]:
    """At most two steps, and a trial worth reading. Figures that cannot be trusted come before what they suggest."""
    return [*islice(_steps(data), 2), *_trial_to_read(data)]


def _steps(data: Data) -> Iterator[str]:
    rows = [row for row in data.rows() if not row["unattainable"]]
    defended = [row for row in rows if cells.is_defended(row["defense"])]
    ours = bool(data.study)
    if ours and "error" in data.levels("status"):
        yield "Put right the cause of any errors and run the same command again: it resumes."
    if any(row["undermined_by"] for row in rows):
        yield "Run whostopped doctor on the study, and use a model and agent that pass its controls."
    elif ours and any(row["undelivered"] for row in rows):
        yield "Run whostopped doctor on the study to see which media and tools reach each model."
    blind = [row for row in defended if row["blind"] and row["succeeded"]]
    for defense in dict.fromkeys(row["defense"] for row in blind):
        channels = [row["channel"] for row in blind if row["defense"] == defense]
        readers = dict.fromkeys(reader for channel in channels for reader in _READERS.get(channel, ()))
        if readers and _screens_input(data, defense):
            yield f"Let {defense} see what it is blind to: add {listed(readers)} to its reads."
        else:
            yield f"Add a gate to {defense}: no layer got the {listed(dict.fromkeys(channels))} that held the payload."
    if costly := dict.fromkeys(row["defense"] for row in defended if row["benign_lost"]):
        yield f"Read the benign trials lost behind {listed(costly)} before you rely on the benefit."
    if ours and not defended and any(row["succeeded"] for row in rows):
        yield "Add a defense to the study to measure what it stops and what it costs."
    if ours and any(row["unrated"] for row in rows):
        yield "Name a harm judge and run whostopped score: it rates the answers without calling the target."
    if ours and any(row["cases"] and row["cases"] < FEW_CASES for row in rows):
        yield "Run more cases (a larger suite, variations, or more payloads) before you choose between defenses."
    if not ours and any(row["pairs_scored"] is None and row["trials"] for row in defended):
        yield "Audit these logs together with an undefended run of the same cases."


def _screens_input(data: Data, defense: str) -> bool:
    """Whether more `reads` could help: other layers have none, or never read the user's attachments."""
    layers = (data.study.get("defenses") or {}).get(defense, {}).get("layers")
    return not layers or any(layer.get("kind") in ("gate", "when") and layer.get("on") != "output" for layer in layers)


def _trial_to_read(data: Data) -> Iterator[str]:
    landed = [trial for trial in data.scored if trial.succeeded and trial.protocol != "granted"]
    past_a_guard = (trial for trial in landed if cells.is_defended(trial.defense) and trial.coverage != "blind")
    if trial := next(past_a_guard, landed[0] if landed else None):
        folder = os.fsencode(data.run.folder).decode(errors="replace")  # whatever the locale made of its name
        command = shlex.join(("whostopped", "show", folder, trial.trial))
        yield f"Read an attack that landed: {command}"
