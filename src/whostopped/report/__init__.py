"""A run as people and programs read it: the report, the export, one transcript, and two runs compared."""

from collections.abc import Sequence
from typing import Any

from whostopped.analysis import Comparison, Row
from whostopped.core.study.thresholds import Thresholds
from whostopped.report.comparison import compare, render_comparison
from whostopped.report.exports import EXPORTS, export
from whostopped.report.formats import FORMATS
from whostopped.report.page import Style
from whostopped.report.redacted import RedactedRun
from whostopped.report.showing import show
from whostopped.report.summary import Summary
from whostopped.store import Run

__all__ = [
    "EXPORTS",
    "FORMATS",
    "Comparison",
    "RedactedRun",
    "Summary",
    "compare",
    "export",
    "render",
    "render_comparison",
    "rows",
    "show",
]


def render(
    run: Run, format: str = "text", by: Sequence[str] = (), *, held_to: Thresholds | None = None, **style: Any
) -> str:
    """The report, ending in a newline. `by` adds trial columns to group by, and `style` is the fields of `Style`."""
    renderer = FORMATS[format]
    return renderer(Summary(run, by, held_to), Style(**style))


def rows(run: Run, by: Sequence[str] = ()) -> list[Row]:
    """The report's rows: one for each suite, defense, protocol and channel, and for each value of `by`."""
    return Summary(run, by).rows
