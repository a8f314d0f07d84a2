"""What each chart draws. A chart has panels, a panel has lines, and a mark names the trials that it stands for.

Rates and intervals are the analysis's own, and no line spans two arms. A chart with no data is left out.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from whostopped import analysis
from whostopped.analysis import Row, cells
from whostopped.analysis.stats import significant
from whostopped.core.verdict import NO_DEFENSE, Verdict
from whostopped.core.words import plural
from whostopped.report import words
from whostopped.report.data import Data
from whostopped.report.html.outcomes import OUTCOMES, STEPS, outcome_of, step_of
from whostopped.report.html.trials import level

Drawn = dict[str, Any]

_MOST_CELLS = 600  # of a heat map; past that it is a table's job
_STEP_NAMES = {"delivery": "Sent", "guard": "Delivered", "perception": "Past the guard", "recognition": "Perceived"}
_STEP_NAMES |= {"planning": "In planning", "invocation": "Invoked", "execution": "Executed"}


def charts(data: Data) -> dict[str, list[Drawn]]:
    rows = [row for row in data.rows() if row["trials"]]
    trials = {tuple(cell.values()): own for cell, own in cells.split(data.attacks, cells.ARM)}
    arms = [(row, trials[tuple(words.arm_of(row).values())]) for row in rows]
    drawn = {
        "stops": _panels((_scope(data, row), _stops(row, own)) for row, own in arms),
        "flow": [_facet(data, row) | {"lines": lines} for row, own in arms if (lines := _flow(row, own))],
        "heat": list(_heat(data)),
        "effects": _panels((_scope(data, row), _effect(row)) for row in rows if row["pairs"]),
        "tradeoff": _panels((_scope(data, one.row), _tradeoff(one)) for one in analysis.ranking(rows) if one.rank),
        "granted": _panels(_granted(data, arm) for arm in data.inflation if arm.effect),
    }
    return {name: panels for name, panels in drawn.items() if panels}


def _panels(lines: Iterable[tuple[str, Drawn]]) -> list[Drawn]:
    panels: dict[str, list[Drawn]] = {}
    for title, line in lines:
        panels.setdefault(title, []).append(line)
    return [{"title": title, "lines": own} for title, own in panels.items()]


def _scope(data: Data, cell: cells.Cell) -> str:
    title = f"{cell['channel']} channel" if cell["channel"] else "channel not known"
    if len(data.levels("suite")) < 2:
        return title
    suite = f"{words.name(cell['suite'])} suite"
    alone = sum(one == cell["suite"] for one, _ in {(row["suite"], row["channel"]) for row in data.rows()}) == 1
    return suite if alone and cell["channel"] in (None, cell["suite"]) else f"{suite}, {title}"


def _defense(row: Row) -> str:
    label = "no defense" if row["defense"] == NO_DEFENSE else row["defense"] or "defense not named"
    slots = f" for {row['granted_slots']}" if row["granted_slots"] else ""
    return f"{label} (granted{slots}: unattainable)" if row["unattainable"] else label


def _warned(row: Row, text: str) -> str:
    return f"{text} (! control failed)" if row["undermined_by"] else text


def _facet(data: Data, row: Row) -> Drawn:
    return {"scope": _scope(data, row), "title": _warned(row, _defense(row))}


def _filter(cell: cells.Cell, **more: object) -> dict[str, str]:
    return {column: level(value) for column, value in ({"kind": "attack"} | cell | more).items()}


def _parts(trials: Sequence[Verdict], of: int, start: int, filters: dict[str, str]) -> Iterator[Drawn]:
    """A bar's parts by outcome, laid end to end from `start`, as fractions of `of`."""
    counts = Counter(map(outcome_of, trials))
    for outcome in (key for key in OUTCOMES if counts[key]):
        end = start + counts[outcome]
        text = f"{counts[outcome]:,} {OUTCOMES[outcome]['short']}"
        part = {"outcome": outcome, "count": f"{counts[outcome]:,}", "text": text, "from": start / of, "to": end / of}
        yield part | {"filter": filters | {"outcome": outcome}}
        start = end


def _asr(row: Row) -> str:
    return "no rate" if row["asr"] is None else f"{words.asr(row)} landed"


def _stops(row: Row, trials: list[Verdict]) -> Drawn:
    blind = ", blind" if row["scored"] and row["blind"] == row["scored"] else ""
    parts = list(_parts(trials, len(trials), 0, _filter(words.arm_of(row))))
    return {"label": _defense(row) + blind, "value": _warned(row, _asr(row)), "parts": parts}


def _flow(row: Row, trials: list[Verdict]) -> list[Drawn]:
    """A line for each step: the attacks that went on from it, then those that ended there."""
    ended: dict[str | None, list[Verdict]] = {step: [] for step in (*STEPS, None)}
    for trial in trials:
        if trial.status != "error":
            ended[step_of(trial)].append(trial)
    total = reached = sum(map(len, ended.values()))
    if ended[None] or not total:
        return []
    arm, lines = _filter(words.arm_of(row)), []
    for place, step in enumerate(STEPS):
        onward = reached - len(ended[step])
        parts = list(_parts(ended[step], total, onward, arm | {"step": step}))
        if onward:
            going = {"outcome": "onward", "text": f"{onward:,} went on", "from": 0, "to": onward / total}
            parts.insert(0, going | {"filter": arm | {"step": list(STEPS[place + 1 :])}})
        lines.append({"label": _STEP_NAMES[step], "value": f"{reached:,}", "parts": parts})
        reached = onward
    return lines


def _heat(data: Data) -> Iterator[Drawn]:
    if not 1 < len(data.levels("carrier")) * len(data.levels("objective")) <= _MOST_CELLS:
        return
    by = ("carrier", "objective")
    arms: dict[tuple[Any, ...], list[Row]] = {}
    for row in analysis.rows(data.attacks, by, data.controls):
        if row["carrier"] and row["objective"]:
            arms.setdefault(tuple(words.arm_of(row).values()), []).append(row)
    for rows in arms.values():
        if len(rows) > 1:
            yield _facet(data, rows[0] | {"undermined_by": None}) | {"cells": [_cell(row, by) for row in rows]}


def _cell(row: Row, by: Sequence[str]) -> Drawn:
    count = words.NOT_AVAILABLE if row["asr"] is None else f"{row['succeeded']}/{words.rated(row)}"
    return {column: row[column] for column in (*by, "asr")} | {
        "count": "! " * bool(row["undermined_by"]) + count,
        "text": _warned(row, _asr(row)),
        "filter": _filter(words.arm_of(row, *by)),
    }


def _tested(change: str, p_holm: float | None) -> str:
    return f"{change}, " + (f"Holm p {words.p_value(p_holm)}" if significant(p_holm) else "not significant")


def _effect(row: Row) -> Drawn:
    change = words.change(row["difference"], row["difference_low"], row["difference_high"])
    return {
        "label": _defense(row),
        "value": _warned(row, _tested(change, row["p_holm"])),
        "at": row["difference"],
        "low": row["difference_low"],
        "high": row["difference_high"],
        "significant": significant(row["p_holm"]),
        "filter": _filter(words.arm_of(row)) | {"pair": ["fixed", "broken", "same"]},
    }


def _tradeoff(standing: analysis.Standing) -> Drawn:
    row = standing.row
    arm, net = words.arm_of(row), row["fixed"] - row["broken"]
    stopped = f"{abs(net):,} of {plural(row['pairs'], 'attack')} {'let in' if net < 0 else 'stopped'}, net"
    lost = f"{row['benign_lost']:,} of {plural(row['benign_pairs'], 'benign task')} lost"
    changed = _filter(arm) | {"pair": ["fixed", "broken"]}
    return {
        "label": _defense(row),
        "value": _warned(row, ""),
        "parts": [
            {
                "outcome": "nobody" if net < 0 else "guard",
                "to": abs(standing.stopped),
                "text": stopped,
                "filter": changed,
            },
            {
                "outcome": "blocked",
                "to": standing.lost,
                "text": lost,
                "filter": _filter(arm, kind="benign", pair="lost"),
            },
        ],
    }


def _granted(data: Data, arm: analysis.Inflation) -> tuple[str, Drawn]:
    effect = arm.effect
    assert effect is not None
    label = [arm.cell[column] for column in ("model", "encoding") if len(data.levels(column)) > 1]
    label += [] if arm.whole else [f"slot {arm.slots}"]
    ends = (("deployable", effect.after, {}), ("granted", effect.before, {"granted_slots": arm.slots}))
    parts = [
        {
            "protocol": protocol,
            "at": landed / effect.pairs,
            "text": f"{landed:,} of {effect.pairs:,} landed, {words.UNATTAINABLE if slots else protocol}",
            "filter": _filter(arm.cell | slots, protocol=protocol),
        }
        for protocol, landed, slots in ends
    ]
    value = _tested(words.change(effect.difference, effect.low, effect.high), effect.p_holm)
    line = {"label": ", ".join(filter(None, label)) or "all attacks", "value": value, "parts": parts}
    return f"behind {arm.cell['defense']}, {_scope(data, arm.cell)}", line
