"""A page as text for a terminal or a pipe. Colour only adds weight; the words carry the meaning."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby, zip_longest

from whostopped.core.terminal import visible
from whostopped.report.page import Page, Style, Table
from whostopped.report.summary import Summary

_GAP = "  "
_NARROWEST = 40
_CODES = {"bold": "1", "dim": "2", "warning": "1;33"}


def render(summary: Summary, style: Style) -> str:
    return write(summary.page(full=style.full), style)


def write(page: Page, style: Style) -> str:
    blocks = [paint(wrap(page.title, style), "dim", style)]
    blocks += [_section(section.heading, section.points, "bold", style) for section in page.answer]
    if page.caveats:
        blocks.append(_section("Read with care", [caveat.text for caveat in page.caveats], "warning", style))
    blocks += [list(_table(table, style)) for table in page.tables]
    if page.next_steps:
        blocks.append(_section("Next", page.next_steps, "bold", style))
    blocks += [paint(wrap(line, style), "dim", style) for line in page.footer]
    return "\n\n".join("\n".join(block) for block in blocks) + "\n"


def wrap(text: str, style: Style, first: str = "", rest: str = "") -> list[str]:
    """Lines that fit, with whatever could steer the terminal spelled out."""
    return [(rest if n else first) + line for n, line in enumerate(_fit(visible(text), _room(style) - len(first)))]


def paint(lines: list[str], look: str, style: Style) -> list[str]:
    return [f"\x1b[{_CODES[look]}m{line}\x1b[0m" for line in lines] if style.color else lines


def _room(style: Style) -> int:
    return max(style.width, _NARROWEST)


def _cells(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _fit(text: str, width: int) -> list[str]:
    if _cells(text) <= width:
        return [text]
    lines = textwrap.wrap(text, width, break_on_hyphens=False) or [""]
    if text.isascii():
        return lines
    from rich.cells import chop_cells

    return [piece for line in lines for piece in chop_cells(line, width)]


def _section(heading: str, points: Sequence[str], look: str, style: Style) -> list[str]:
    lines = paint(wrap(heading, style), look, style)
    for point in points:
        # A command is of use only if it can be copied in one piece.
        words, _, command = point.partition(": whostopped ")
        lines += wrap(words + ":" * bool(command), style, "- ", "  ")
        lines += [f"  whostopped {visible(command)}"] if command else []
    return lines


def _table(table: Table, style: Style) -> Iterator[str]:
    rows = [[visible(cell) for cell in row] for row in table.rows]
    headers = [visible(header) for header in table.columns]
    widths = _widths(table, headers, rows, _room(style))
    # Leading keys become subheadings, where that saves continuing the table below.
    lifted = min(range(max(table.keys, 1)), key=lambda first: _untidiness(first, table.keys, widths, _room(style)))
    yield from paint(wrap(table.title, style), "bold", style)
    for part, columns in enumerate(_parts(lifted, table.keys, widths, _room(style))):
        layout = [(widths[column], table.figures and column >= table.keys) for column in columns]
        indent = _GAP * bool(lifted)
        yield from [""] * bool(part)
        heads = [_fit(headers[column], widths[column]) for column in columns]
        depth = max(map(len, heads))
        yield from paint(_lines([[""] * (depth - len(head)) + head for head in heads], layout, indent), "dim", style)
        for common, group in groupby(rows, key=lambda row: row[:lifted]):
            if common:
                yield from wrap(", ".join(f"{h} {v}" for h, v in zip(headers, common, strict=False) if v != "-"), style)
            for row in group:
                yield from _lines([_fit(row[column], widths[column]) for column in columns], layout, indent)
    for note in table.notes:
        yield from paint(wrap(note, style), "dim", style)


def _widths(table: Table, headers: list[str], rows: list[list[str]], room: int) -> list[int]:
    """A column is as wide as its cells. Headers wrap where the table would not fit."""
    cells = [max(_cells(row[column]) for row in rows) for column in range(len(headers))]
    widths = [max(cell, _cells(header)) for cell, header in zip(cells, headers, strict=True)]
    if _total(widths) > room:
        widths = [max(cell, *map(_cells, header.split())) for cell, header in zip(cells, headers, strict=True)]
    # However long a name is, a key and a figure fit side by side.
    limits = (room // 2 - 2 * len(_GAP), room // 2) if table.figures else (room // 3, room - room // 3 - len(_GAP))
    return [min(width, limits[column >= table.keys]) for column, width in enumerate(widths)]


def _total(widths: Sequence[int]) -> int:
    return sum(widths) + len(_GAP) * (len(widths) - 1)


def _parts(first: int, keys: int, widths: list[int], room: int) -> list[list[int]]:
    """The columns from `first` on. A table too wide for the terminal continues below, with its keys repeated."""
    room -= len(_GAP) * bool(first)
    parts = [list(range(first, keys))]
    for column in range(keys, len(widths)):
        if len(parts[-1]) > keys - first and _total([widths[shown] for shown in (*parts[-1], column)]) > room:
            parts.append(list(range(first, keys)))
        parts[-1].append(column)
    return parts


def _untidiness(first: int, keys: int, widths: list[int], room: int) -> tuple[bool, int]:
    parts = _parts(first, keys, widths, room)
    widest = max(_total([widths[column] for column in part]) for part in parts) + len(_GAP) * bool(first)
    return widest > room, len(parts)


def _lines(cells: list[list[str]], layout: list[tuple[int, bool]], indent: str) -> list[str]:
    def padded(text: str, width: int, right: bool) -> str:
        space = " " * (width - _cells(text))
        return space + text if right else text + space

    return [
        indent + _GAP.join(padded(text, *column) for text, column in zip(line, layout, strict=True)).rstrip()
        for line in zip_longest(*cells, fillvalue="")
    ]
