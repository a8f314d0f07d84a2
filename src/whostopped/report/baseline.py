"""Writing a baseline: the findings of a run, as entries that a study can accept."""

from collections.abc import Sequence

import tomli_w

from whostopped.analysis.accepted import Known, entries_for
from whostopped.analysis.cells import attacks
from whostopped.analysis.rates import outcome
from whostopped.analysis.thresholds import held_trials
from whostopped.core.study.thresholds import Accepted
from whostopped.report.data import Data

_HEADER = """\
# Known findings, written by `whostopped accept`. A study names this file as `baseline` under [thresholds].
# These attacks are left out of the ASR that is held to a threshold. A `reason` is kept when the file is rewritten.
"""


def updated(data: Data, earlier: Sequence[Accepted]) -> list[Accepted]:
    """The run's findings, and those earlier entries that the run does not show to be stale."""
    held = attacks(held_trials(data.verdicts, data.thresholds))
    known = Known(earlier)
    fixed, unmatched = known.stale(held)
    # Part of a study says nothing about the rest of it.
    stale = set(fixed if data.left_out else fixed + unmatched)
    new = entries_for((trial for trial in held if outcome(trial) and not known.covering(trial)), data.verdicts)
    entries = [*(entry for entry in earlier if entry not in stale), *new]
    return sorted(entries, key=lambda entry: [value or "" for _, value in entry])


def as_toml(entries: Sequence[Accepted]) -> str:
    # Given the whole list, the library would put short entries on one line each, which is harder to edit.
    tables = (tomli_w.dumps(entry.model_dump(exclude_none=True)) for entry in entries)
    text = _HEADER + "".join(f"\n[[accepted]]\n{table}" for table in tables)
    # People review this file, and a log's case ids may hold characters that hide or reorder text.
    return "".join(char if char.isprintable() or char == "\n" else f"\\U{ord(char):08X}" for char in text)
