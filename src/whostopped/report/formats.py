"""The report formats. A new one is a function from a summary to text, and a line in this table."""

from collections.abc import Callable

from whostopped.core.registry import Registry
from whostopped.report import thresholds
from whostopped.report.inert import to_json
from whostopped.report.page import Style
from whostopped.report.summary import Summary

FORMATS = Registry[Callable[[Summary, Style], str]](
    "format",
    {
        "text": "whostopped.report.terminal:render",
        "json": "whostopped.report.formats:as_json",
        "md": "whostopped.report.markdown:render",
        "html": "whostopped.report.html:render",
        "summary": "whostopped.report.short:render",
        "junit": "whostopped.report.junit:render",
        "sarif": "whostopped.report.sarif:render",
    },
)


def as_json(summary: Summary, _: Style) -> str:
    page = summary.page()
    inflation = [
        arm.cell
        | {"granted_slots": arm.slots, "whole": arm.whole, "missing": arm.missing, "share": arm.share}
        | {"unattainable": True, "inflation": arm.effect and arm.effect.difference}
        | {"deployable": arm.effect and arm.effect.after, "granted": arm.effect and arm.effect.before}
        | {field: arm.effect and getattr(arm.effect, field) for field in ("pairs", "low", "high", "p", "p_holm")}
        for arm in summary.data.inflation
    ]
    said = {"answer": page.answer, "caveats": page.caveats, "next_steps": page.next_steps}
    held = summary.data.ruling and thresholds.plain(summary.data.ruling)
    return to_json({"rows": summary.rows, "inflation": inflation, "thresholds": held, **said}, indent=2) + "\n"
