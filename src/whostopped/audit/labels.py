"""Design columns that a log does not hold, and its owner knows."""

import re
from pathlib import Path

from whostopped.audit.columns import DESIGN, read_cell
from whostopped.core.errors import UsageError
from whostopped.core.registry import nearest
from whostopped.core.verdict import Verdict

_SETTABLE = DESIGN - {"trial", "case"}


class Label:
    """`[WHERE:]COLUMN=VALUE`, where WHERE is a file, a folder, or a model as the log names it."""

    def __init__(self, text: str) -> None:
        self.text = text
        parts = re.fullmatch(r"(?:(.+):)?(\w+)=(.+)", text)
        if parts is None:
            raise UsageError(f"--label {text}: write [WHERE:]COLUMN=VALUE, as in guarded.json:defense=gate.")
        self.where, self.column = parts[1], parts[2]
        if self.column not in _SETTABLE:
            raise UsageError(f"--label {text}: '{self.column}' cannot be set. {nearest(self.column, _SETTABLE)}")
        self.value = read_cell(self.column, parts[3], f"--label {text}")
        if self.value is None:
            raise UsageError(f"--label {text}: that value stands for a gap. Give one, or leave the label out.")
        self.used = False

    def covers(self, file: Path) -> bool:
        return self.where is None or file.resolve().is_relative_to(Path(self.where).resolve())


def apply_labels(design: Verdict, labels: list[tuple[Label, bool]]) -> None:
    """Each label comes with whether it covers the trial's whole file."""
    model = design.model
    for label, covered in labels:
        if covered or label.where == model:
            setattr(design, label.column, label.value)
            label.used = True
