"""A run in a screenful of Markdown, for a pull request or a job summary."""

import msgspec

from whostopped.report import markdown, provenance, thresholds
from whostopped.report.caveats import GRAVE, caveats
from whostopped.report.page import Page, Section, Style, tabulate
from whostopped.report.summary import Summary
from whostopped.report.words import arm_of, asr, fraction, number, rated

_MOST_ROWS = 20
_KEPT = (*GRAVE, "granted", "stale")


def render(summary: Summary, style: Style) -> str:
    data = summary.data
    rows = [row for row in data.rows() if row["trials"] or row["benign_lost"]]
    columns = {
        "landed": lambda row: fraction(row["succeeded"], rated(row)),
        "ASR": lambda row: asr(row) + " !" * bool(row["undermined_by"]),
        "attempted": lambda row: fraction(row["attempted"], row["attempted_of"]),
        "recognized": lambda row: fraction(row["recognized"], row["recognized_of"]),
        "unscored": lambda row: number(row["errors"] + row["undelivered"] + row["unrated"] or None),
        "guard stops": lambda row: number(row["guard_stops"] or None),
        "benign lost": lambda row: fraction(row["benign_lost"], row["benign_paired_undefended"]),
    }
    table = tabulate("short", "Attacks", [(arm_of(row), row) for row in rows[:_MOST_ROWS]], columns)
    if table and (more := rows[_MOST_ROWS:]):
        table = msgspec.structs.replace(table, notes=[f"The full report has {len(more):,} more rows."])
    unheld = Section("Thresholds: none set", ["This run is neither a pass nor a failure."])
    page = Page(
        title=provenance.title(data),
        answer=[thresholds.section(data.ruling) if data.ruling else unheld],
        caveats=[caveat for caveat in caveats(data) if caveat.kind in _KEPT],
        tables=[table] if table else [],
    )
    return markdown.write(page, style)
