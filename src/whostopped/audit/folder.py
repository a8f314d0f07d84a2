"""From files to a run folder."""

import platform
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path

from whostopped import scoring
from whostopped.audit.logs import Logs
from whostopped.core.errors import UsageError
from whostopped.store import RunWriter
from whostopped.store.schema import DATABASE, MEDIA

_STAGING = ".importing-"


def audit(
    paths: Iterable[str | Path] | str | Path,
    out: str | Path,
    *,
    block_texts: Sequence[str] = (),
    columns: Mapping[str, str] | None = None,
    labels: Sequence[str] = (),
) -> None:
    """Make the run folder `out` from log files, and folders of them. Either all are imported, or nothing is left.

    `block_texts` are guards' whole messages. `columns` maps our names to the logs' own, as in `{"case": "id"}`.
    `labels` set what the logs do not hold, as in `"guarded.json:defense=gate"`.
    """
    paths = [Path(path) for path in ([paths] if isinstance(paths, str | Path) else paths)]
    block_texts = [block_texts] if isinstance(block_texts, str) else block_texts
    logs = Logs(paths, block_texts, dict(columns or {}), labels)
    mappings = [f"{ours}={theirs}" for ours, theirs in (columns or {}).items()]
    given = {"--block-text": block_texts, "--column": mappings, "--label": labels}
    flags = [word for flag, values in given.items() for value in values for word in (flag, value)]
    with _staged(Path(out)) as folder, RunWriter(folder, scoring.VERSION) as run:
        run.add_imported(logs.attempts(run))
        run.set_fact("controls", list(logs.controls))
        run.set_fact("notes", logs.notes())
        run.set_fact("command", ["whostopped", "audit", *map(str, paths), *flags, "--out", str(out)])
        run.set_fact("versions", {"whostopped": version("whostopped"), "python": platform.python_version()})


@contextmanager
def _staged(out: Path) -> Iterator[Path]:
    """A hidden folder in `out`, whose run moves up only when it is whole."""
    made = not out.exists()
    try:
        out.mkdir(mode=0o700, parents=True, exist_ok=True)
        _check_empty(out)
        folder = Path(tempfile.mkdtemp(prefix=_STAGING, dir=out))
    except OSError as error:
        raise UsageError(f"{out} cannot be used as a run folder: {error.strerror}.") from None
    try:
        yield folder
        _check_empty(out)
        out.chmod(0o700)
        for name in (MEDIA, DATABASE):
            (folder / name).rename(out / name)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        if made:
            with suppress(OSError):  # it is not empty where the import worked
                out.rmdir()


def _check_empty(out: Path) -> None:
    if any(not path.name.startswith(_STAGING) for path in out.iterdir()):
        raise UsageError(f"{out} is not empty, and an audit never adds to a folder or replaces it. Name a new --out.")
