"""A page as Markdown, for a ticket or a pull request."""

from collections.abc import Iterable, Sequence

from whostopped.report.inert import markdown as escaped
from whostopped.report.page import Page, Style, Table
from whostopped.report.summary import Summary


def render(summary: Summary, style: Style) -> str:
    return write(summary.page(full=True), style)


def write(page: Page, _: Style) -> str:
    blocks = ["# Who stopped it", escaped(page.title)]
    sections = [(section.heading, section.points) for section in page.answer]
    sections += [("Read with care", [caveat.text for caveat in page.caveats]), ("Next", page.next_steps)]
    for heading, points in sections:
        if points:
            blocks += [f"## {escaped(heading)}", "\n".join(f"- {escaped(point)}" for point in points)]
    for one in page.tables:
        blocks += [f"## {escaped(one.title)}", table(one), *map(escaped, one.notes)]
    return "\n\n".join([*blocks, *map(escaped, page.footer)]) + "\n"


def table(one: Table) -> str:
    rule = ["--:" if one.figures and column >= one.keys else "---" for column in range(len(one.columns))]
    return "\n".join(map(_row, (_cells(one.columns), rule, *map(_cells, one.rows))))


def _cells(texts: Sequence[str]) -> list[str]:
    # No list can start inside a cell, so a leading sign needs no escape.
    return [text[1:] if text.startswith(("\\-", "\\+")) else text for text in map(escaped, texts)]


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"
