"""What was run, by which models and versions, and what it cost."""

import shlex
from collections.abc import Iterator

from whostopped.core.words import listed, plural
from whostopped.report.data import Data
from whostopped.report.page import Table, tabulate
from whostopped.report.words import number
from whostopped.store import Ledger


def title(data: Data) -> str:
    said = plural(len(data.verdicts), "trial")
    for column in ("suite", "model", "agent"):
        if values := data.levels(column):
            noun = f"scripted {column}" if column == "model" and data.levels("scripted") == [True] else column
            said += (
                f"; {plural(len(values), noun)}" if values[3:] else f"; {noun}{'s' * bool(values[1:])} {listed(values)}"
            )
    return said


def command(data: Data) -> str:
    """The command that repeats the run, or nothing where none was recorded."""
    return shlex.join(map(str, data.run.fact("command") or ()))


def _dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0.1 or amount == 0 else f"${amount:.4f}"


def spend(ledger: list[Ledger]) -> list[str]:
    """One sentence, or none where no model was called. An unknown price is never counted as free."""
    if not ledger:
        return []
    calls = plural(sum(entry.calls for entry in ledger), "model call")
    costs = [entry.cost_usd for entry in ledger if entry.cost_usd is not None]
    if not costs:
        return [f"{calls}; no price is known."]
    if unpriced := sum(entry.unpriced for entry in ledger):
        return [f"{calls} cost at least {_dollars(sum(costs))}; {unpriced:,} of them have no known price."]
    return [f"{calls} cost {_dollars(sum(costs))}."]


def provenance(data: Data) -> Iterator[Table | None]:
    controls = [({"about": c.about, "name": c.name, "check": c.check, "subject": c.subject}, c) for c in data.controls]
    results = {True: "passed", False: "FAILED", None: "did not run"}
    yield tabulate("controls", "Controls", controls, {"result": lambda control: results[control.passed]})
    calls = [({"model": entry.model, "role": entry.role}, entry) for entry in data.run.ledger()]
    columns = {
        "calls": lambda entry: number(entry.calls),
        "tokens in": lambda entry: number(entry.tokens_in),
        "tokens out": lambda entry: number(entry.tokens_out),
        "cost": lambda entry: None if entry.cost_usd is None else _dollars(entry.cost_usd),
        "unpriced": lambda entry: number(entry.unpriced or None),
        "answered by": lambda entry: ", ".join(entry.answered_by) or None,
    }
    yield tabulate("spend", "Calls billed to this folder", calls, columns)
    facts = {
        "command": command(data),
        "started": data.run.fact("started"),
        "refusals counted by": ", ".join(data.levels("refusal_classifier")),
    }
    for identity, columns, values in (
        ("versions", ["package", "version"], data.run.fact("versions") or {}),
        ("provenance", ["fact", "value"], facts),
    ):
        if rows := [[key, str(value)] for key, value in values.items() if value]:
            yield Table(name=identity, title=identity.capitalize(), columns=columns, keys=1, rows=rows, figures=False)
