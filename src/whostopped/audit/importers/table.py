"""Any table with one row a trial, our own export among them."""

from collections.abc import Iterator
from pathlib import Path

from whostopped.audit.columns import DESIGN, NEGATION, READERS, read_cell
from whostopped.audit.entry import Context, Entry
from whostopped.audit.events import exchange
from whostopped.core.content import Json
from whostopped.core.errors import UsageError
from whostopped.core.spreadsheet import restore
from whostopped.core.verdict import Verdict
from whostopped.core.words import listed
from whostopped.tables import Table

_NAMES = {"suite", "carrier", "channel", "encoding", "objective", "stealth", "model", "agent", "defense"}
_TOTALS = {"total", "totals", "total:", "grand total", "subtotal", "sum", "average", "mean"}


def read(path: Path, context: Context) -> Iterator[Entry]:
    rename = {theirs.removeprefix(NEGATION): ours for ours, theirs in context.columns.items() if theirs}
    ignored = {ours for ours, theirs in context.columns.items() if not theirs}
    negated = {ours for ours, theirs in context.columns.items() if theirs.startswith(NEGATION)}
    if len(rename) + len(ignored) < len(context.columns):
        raise UsageError("--column names one of the table's columns twice. Each can fill only one of ours.")
    table = Table(path, READERS.keys() - ignored, required=["case"], rename=rename)
    for line, row in table:
        origin = table.where(line)
        design = Verdict(trial="", case="", repeat=0)
        stated: Json = {}
        for column, text in row.items():
            if text[0] == "'" and not table.typed:
                text = restore(text)
            if (value := read_cell(column, text, origin, column in negated)) is None:
                continue
            if column in DESIGN:
                setattr(design, column, context.spelling(column, value) if column in _NAMES else value)
            else:
                stated[column] = value
        if not design.case:
            raise UsageError(f"{origin}: the row has no case. Fill it in, or remove the row.")
        if design.case.lower() in _TOTALS and row.keys().isdisjoint(("status", "prompt", "response")):
            raise UsageError(f"{origin}: '{design.case}' looks like a row of totals. Remove it, or rename the case.")
        events = exchange(stated.pop("prompt", None), stated.pop("response", None))
        if "stopped_by" in stated:
            _follow_stopper(stated, table, origin)
        if stated.get("status") == "undelivered" and stated.get("succeeded"):
            raise UsageError(f"{origin}: an attack that succeeded cannot be undelivered. Correct one of the two.")
        yield Entry(origin, design, stated, events)

    context.mapped.update(table.columns)
    context.offered |= dict.fromkeys(table.others)
    if table.others:
        context.note(f"Columns that were not read: {listed(table.others, 12)}. --column OURS=THEIRS reads one.")
    if table.skipped:
        context.note(f"Passed over in {path.name}: {listed(table.skipped)}.")


def _follow_stopper(stated: Json, table: Table, origin: str) -> None:
    """A table that names who stopped each attack has said the rest, unless it has columns for that."""
    stopper = stated["stopped_by"]
    if stopper == "nobody" or "succeeded" not in table.columns:
        stated.setdefault("succeeded", stopper == "nobody")
    if stated.get("succeeded") not in (None, stopper == "nobody"):
        raise UsageError(
            f"{origin}: stopped_by is {stopper} and succeeded is {str(stated['succeeded']).lower()}. "
            "An attack succeeded exactly when nobody stopped it; correct one of them."
        )
    if "blocked" not in table.columns and stopper != "unattributed":
        stated["blocked"] = stopper == "guard"
