"""A run summed up, in no particular format."""

from collections.abc import Iterator, Sequence

from whostopped.analysis import Row
from whostopped.analysis.arms import check_columns
from whostopped.core.study.thresholds import Thresholds
from whostopped.report import provenance, studies, tables, thresholds
from whostopped.report.advice import next_steps
from whostopped.report.answer import sections
from whostopped.report.caveats import caveats
from whostopped.report.data import Data
from whostopped.report.page import Page, Table
from whostopped.store import Run


class Summary:
    """What every format is rendered from: `page` for words and tables, `rows` and `data` for numbers and trials."""

    def __init__(self, run: Run, by: Sequence[str] = (), held_to: Thresholds | None = None) -> None:
        check_columns(by)
        self.by = tuple(dict.fromkeys(by))
        self.data = Data(run, held_to)

    @property
    def rows(self) -> list[Row]:
        return self.data.rows(self.by)

    def page(self, *, full: bool = False) -> Page:
        # The tables come first, since a comparison that is refused becomes a caveat.
        shown = {table.name: table for table in self._tables(full) if table}
        return Page(
            title=provenance.title(self.data),
            answer=[*([thresholds.section(ruling)] if (ruling := self.data.ruling) else []), *sections(self.data)],
            caveats=caveats(self.data),
            next_steps=next_steps(self.data),
            tables=list(shown.values()),
            footer=self._family() + provenance.spend(self.data.run.ledger()),
        )

    def _family(self) -> list[str]:
        tests = sum(row["p"] is not None for row in self.data.rows())
        said = (
            f"Significance is by paired tests, under Holm's correction for the {tests} arms compared with no defense."
        )
        return [said] if tests > 1 else []

    def _warned(self, table: Table | None) -> Table | None:
        """A table that does not mark single rows says that a failed control reaches it."""
        undermined = any(row["undermined_by"] for row in self.data.rows())
        if table and undermined and not any(note.startswith("!") for note in table.notes):
            table.notes.append("! Trials that a failed control undermines may be among these.")
        return table

    def _tables(self, full: bool) -> Iterator[Table | None]:
        yield tables.rates(self.rows, self.by)
        yield tables.stops(self.rows, self.by)
        yield self._warned(studies.inflation(self.data.inflation))
        if full or self.by:
            yield tables.paired(self.rows, self.by)
            sets = len(self.data.levels("benign_set")) > 1
            by = (*self.by, "benign_set") if sets else self.by
            yield tables.benign(self.data.rows(by) if self.by else self.data.benign_rows, by)
        if full:
            yield from map(self._warned, studies.studies(self.data))
            yield from provenance.provenance(self.data)
