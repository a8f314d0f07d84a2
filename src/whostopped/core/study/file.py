"""Reading a study file."""

from collections.abc import Mapping
from pathlib import Path

from whostopped.core.errors import blaming
from whostopped.core.settings import parse, read_toml
from whostopped.core.study.study import Study


def study_from(table: Mapping[str, object], folder: Path | None = None) -> Study:
    return parse(Study, table, folder=folder or Path.cwd())


def load_study(path: Path) -> Study:
    with blaming(path):
        return study_from(read_toml(path, "`whostopped init` writes a study to start from."), path.resolve().parent)
