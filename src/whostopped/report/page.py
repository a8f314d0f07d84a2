"""What a report says, before any format. Every string is plain text, and may hold what a model or log wrote."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

import msgspec

from whostopped.analysis.cells import Cell
from whostopped.report.words import UNATTAINABLE, name

Item = TypeVar("Item")


class Section(msgspec.Struct, frozen=True):
    """A part of the answer, such as that about one defense, with a few sentences for each channel."""

    heading: str
    points: list[str]


class Caveat(msgspec.Struct, frozen=True):
    """Something that undermines the figures. `kind` is a stable name for it."""

    kind: str
    text: str


class Table(msgspec.Struct, frozen=True, kw_only=True):
    name: str  # stable, for anchors and look-up
    title: str
    columns: list[str]
    keys: int  # how many leading columns say what a row is about
    rows: list[list[str]]
    notes: list[str] = []
    figures: bool = True  # the other columns are figures, not words


class Page(msgspec.Struct, frozen=True, kw_only=True):
    title: str
    answer: list[Section]
    caveats: list[Caveat]
    next_steps: list[str] = []
    tables: list[Table]
    footer: list[str] = []


class Style(msgspec.Struct, frozen=True, kw_only=True):
    width: int = 80
    color: bool = False
    full: bool = False
    location: str | None = None  # the file of a repository on which findings are shown


def tabulate(
    identity: str,
    title: str,
    items: Sequence[tuple[Cell, Item]],
    columns: Mapping[str, Callable[[Item], str | None]],
    notes: Sequence[str] = (),
) -> Table | None:
    """A table with a row for each item, or None with no items.

    A key that all rows share moves to the title, and a column with nothing in any row is left out.
    """
    if not items:
        return None
    cells = [{key: _key(key, value) for key, value in cell.items()} for cell, _ in items]
    # Slots are named only where they tell rows apart, as when one defense has several grants.
    slotless = [{key: value for key, value in cell.items() if key != "granted_slots"} for cell in cells]
    cells = slotless if len({tuple(cell.values()) for cell in slotless}) == len(cells) else cells
    shown = [key for key in cells[0] if any(cell[key] != cells[0][key] for cell in cells)]
    known = [key for key in cells[0] if items[0][0][key] is not None]
    shown = shown or (["defense"] if "defense" in known else known[-1:])
    common = [f"{_header(key)} {cells[0][key]}" for key in known if key not in shown and cells[0][key] != "deployable"]
    figures = {header: [figure(item) for _, item in items] for header, figure in columns.items()}
    figures = {header: values for header, values in figures.items() if any(value is not None for value in values)}
    if not figures:
        return None
    return Table(
        name=identity,
        title=f"{title} ({', '.join(common)})" if common else title,
        columns=[*map(_header, shown), *figures],
        keys=len(shown),
        rows=[
            [*(cell[key] for key in shown), *(values[place] or "-" for values in figures.values())]
            for place, cell in enumerate(cells)
        ],
        notes=list(notes),
    )


def _header(column: str) -> str:
    return column.replace("_", " ")


def _key(column: str, value: object) -> str:
    return UNATTAINABLE if (column, value) == ("protocol", "granted") else name(value)
