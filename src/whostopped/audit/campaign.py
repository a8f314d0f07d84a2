"""From files to a run folder."""

import platform
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib.metadata import version
from operator import attrgetter
from pathlib import Path

from whostopped.audit import files
from whostopped.audit.blocks import BlockTexts, Recurring
from whostopped.audit.cells import check_columns
from whostopped.audit.entry import Context, Entry
from whostopped.audit.gaps import Gaps
from whostopped.audit.labels import Label, apply_labels
from whostopped.core.errors import UsageError
from whostopped.core.event import Imported
from whostopped.core.protocols import Attempt
from whostopped.core.verdict import CASE_COLUMNS
from whostopped.core.words import listed
from whostopped.scoring.imported import score_imported
from whostopped.store import RunWriter
from whostopped.store.schema import DATABASE, MEDIA

_STAGING = ".importing-"
_place = attrgetter("case", *CASE_COLUMNS, "model", "agent", "defense", "protocol", "granted_slots", "repeat")


def audit(
    paths: Iterable[str | Path] | str | Path,
    out: str | Path,
    *,
    block_texts: Sequence[str] = (),
    columns: Mapping[str, str] | None = None,
    labels: Sequence[str] = (),
    scorer: int,
) -> None:
    """Make the run folder `out` from log files, and folders of them. Either all are imported, or nothing is left.

    `block_texts` are guards' whole messages. `columns` maps our names to the logs' own, as in `{"case": "id"}`.
    `labels` set what the logs do not hold, as in `"guarded.json:defense=gate"`.
    """
    paths = [Path(path) for path in ([paths] if isinstance(paths, str | Path) else paths)]
    block_texts = [block_texts] if isinstance(block_texts, str) else block_texts
    campaign = Campaign(paths, block_texts, dict(columns or {}), labels)
    mappings = [f"{ours}={theirs}" for ours, theirs in (columns or {}).items()]
    given = {"--block-text": block_texts, "--column": mappings, "--label": labels}
    flags = [word for flag, values in given.items() for value in values for word in (flag, value)]
    with _staged(Path(out)) as folder, RunWriter(folder, scorer) as run:
        run.add_imported(campaign.attempts(run))
        run.set_fact("notes", campaign.notes())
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


def _mark_granted(entry: Entry) -> None:
    """A trial that names granted slots must never pass for an attainable one."""
    if entry.design.protocol == "deployable":
        raise UsageError(f"{entry.origin}: a deployable trial cannot have granted_slots. Correct one of the two.")
    entry.design.protocol = "granted"


class Campaign:
    """The trials of every file, scored one at a time."""

    def __init__(
        self, paths: list[Path], block_texts: Sequence[str], columns: dict[str, str], labels: Sequence[str]
    ) -> None:
        check_columns(columns)
        self._paths = paths
        self._labels = [Label(text) for text in labels]
        self._blocks = BlockTexts(block_texts)
        self._files = files.find(paths)
        self._context = Context(columns, self._files)
        self._skipped: list[Path] = []
        self._recurring = Recurring()
        self._gaps = Gaps()

    def _entries(self, path: Path, context: Context, skipped: list[Path]) -> Iterator[Entry]:
        labels = [(label, label.covers(path)) for label in self._labels]
        for entry in files.entries(path, self._files[path], context, skipped):
            if labels:
                apply_labels(entry.design, labels)
            yield entry

    def _placed(self) -> Iterator[Entry]:
        """Two trials in one place could not be paired, and would count one case twice."""
        taken: set[int] = set()
        for path in self._files:
            repeats: dict[int, int] = {}
            for entry in self._entries(path, self._context, self._skipped):
                design = entry.design
                if design.granted_slots:
                    _mark_granted(entry)
                if design.repeat is None:
                    place = hash(_place(design))
                    design.repeat = repeats[place] = repeats.get(place, -1) + 1
                if (place := hash(_place(design))) in taken:
                    raise UsageError(
                        f"{entry.origin}: case '{design.case}' has already occurred with the same model, defense and "
                        "repeat. Remove the copy, or say what tells them apart: a `repeat` column, "
                        "--column defense=THEIRS or --label PATH:defense=NAME."
                    )
                taken.add(place)
                yield entry
        self._check_used(found=bool(taken))

    def attempts(self, run: RunWriter) -> Iterator[tuple[Attempt, str | None]]:
        if self._blocks.texts:
            aside = Context(self._context.columns, self._files)
            self._blocks.survey(entry for path in self._files for entry in self._entries(path, aside, []))
        for number, entry in enumerate(self._placed(), 1):
            # In order, because the store's indexes then only grow at their ends.
            entry.design.trial = f"{number:08d}"
            if entry.events:
                self._recurring.add(entry)
                self._blocks.mark(entry)
            events = [*entry.events, Imported(columns=entry.stated, origin=entry.origin)]
            verdict = score_imported(entry.design, entry.case, events)
            self._gaps.add(verdict, answered=bool(entry.events))
            yield Attempt(events, verdict), entry.case and run.add_case(entry.case)

    def _check_used(self, *, found: bool) -> None:
        if not found:
            skipped = f" These files are not logs, or have no `case` column: {listed(self._skipped)}."
            skipped += " Name a table's column with --column case=NAME."
            said = skipped if self._skipped else "".join(f" {note}" for note in self._context.notes())
            raise UsageError(f"There are no trials in {listed(self._paths) or 'an empty list of paths'}.{said}")
        for ours, theirs in self._context.columns.items():
            if theirs and ours not in self._context.mapped:
                offered = f" They have: {listed(self._context.offered, 20)}." if self._context.offered else ""
                raise UsageError(f"--column {ours}={theirs}: no log has a column or a score of that name.{offered}")
        for label in self._labels:
            if not label.used:
                raise UsageError(f"--label {label.text}: no trial is from a file, folder or model of that name.")

    def notes(self) -> list[str]:
        skipped = f"Files skipped as not logs ({len(self._skipped):,}): {listed(path.name for path in self._skipped)}."
        return [
            *([skipped] if self._skipped else []),
            *self._context.notes(),
            *self._blocks.notes(),
            *self._recurring.notes(self._blocks.texts),
            *self._gaps.notes(),
        ]
