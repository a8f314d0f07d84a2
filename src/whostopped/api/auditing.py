"""Auditing other tools' logs."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from whostopped import audit
from whostopped.api.result import Result


def audit_logs(
    paths: Sequence[str | Path] | str | Path,
    out: str | Path,
    *,
    block_texts: Sequence[str] = (),
    columns: Mapping[str, str] | None = None,
    labels: Sequence[str] = (),
) -> Result:
    """Make a run folder from logs or tables. Keywords are as the command's flags."""
    audit.audit(paths, out, block_texts=block_texts, columns=columns, labels=labels)
    return Result(Path(out))
