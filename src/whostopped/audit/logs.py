"""The trials of all the logs of one audit."""

from collections.abc import Iterator, Sequence
from operator import attrgetter
from pathlib import Path

from whostopped.audit import files
from whostopped.audit.blocks import BlockTexts
from whostopped.audit.columns import check_columns
from whostopped.audit.controls import take_controls
from whostopped.audit.entry import Context, Entry
from whostopped.audit.gaps import Gaps
from whostopped.audit.labels import Label, apply_labels
from whostopped.audit.recurring import Recurring
from whostopped.core.control import Control
from whostopped.core.errors import UsageError
from whostopped.core.event import Imported
from whostopped.core.protocols import Attempt
from whostopped.core.verdict import CASE_COLUMNS
from whostopped.core.words import listed
from whostopped.scoring.imported import score_imported
from whostopped.store import RunWriter

_place = attrgetter("case", *CASE_COLUMNS, "model", "agent", "defense", "protocol", "granted_slots", "repeat")


def _mark_granted(entry: Entry) -> None:
    """A trial that names granted slots must never pass for an attainable one."""
    if entry.design.protocol == "deployable":
        raise UsageError(f"{entry.origin}: a deployable trial cannot have granted_slots. Correct one of the two.")
    entry.design.protocol = "granted"


class Logs:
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
        self.controls: dict[Control, None] = {}  # those that exported rows name, once each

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
            if "unmet_controls" in entry.stated:
                self.controls |= dict.fromkeys(take_controls(entry))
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
