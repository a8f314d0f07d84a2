"""Tables of a report's rows."""

from collections.abc import Callable, Sequence

from whostopped.analysis import Row, cells, constant_decision
from whostopped.analysis.arms import field_of
from whostopped.core.verdict import NO_DEFENSE
from whostopped.core.words import listed, plural
from whostopped.report import words
from whostopped.report.page import Table, tabulate
from whostopped.report.words import arm_of, fraction, number, p_value

_STOPPERS = {
    "guard": "guard_stops",
    "provider": "provider_stops",
    "model refused": "model_refusals",
    "model ignored": "model_ignored",
    "model missed": "model_missed",
    "model fumbled": "model_fumbled",
    "not known": "unattributed",
}


def _keyed(rows: Sequence[Row], by: Sequence[str]) -> list[tuple[cells.Cell, Row]]:
    return [(arm_of(row, *map(field_of, by)), row) for row in rows]


def _marked(figure: Callable[[Row], str | None]) -> Callable[[Row], str | None]:
    """The figure, with a mark where a failed control undermines it."""
    return lambda row: (text := figure(row)) and ("! " if row["undermined_by"] else "") + text


def _mark_note(rows: Sequence[Row]) -> list[str]:
    return ["! A failed control undermines the row."] if any(row["undermined_by"] for row in rows) else []


def _count(field: str) -> Callable[[Row], str | None]:
    return lambda row: number(row[field])


def _counts_if_any(rows: Sequence[Row], fields: dict[str, str]) -> dict[str, Callable[[Row], str | None]]:
    return {header: _count(field) for header, field in fields.items() if any(row[field] for row in rows)}


def _labelled(field: str) -> Callable[[Row], str | None]:
    def figure(row: Row) -> str | None:
        if row[field] is None:
            return None
        return words.with_interval(*(row[f"{field}_{part}"] for part in ("rate", "low", "high", "of")))

    return figure


def _bounds(row: Row) -> str | None:
    unsure = row["asr"] is not None and row["asr_min"] < row["asr_max"]
    return words.span(row["asr_min"], row["asr_max"], row["trials"]) + "%" if unsure else None


def rates(rows: Sequence[Row], by: Sequence[str] = (), identity: str = "rates") -> Table | None:
    rows = [row for row in rows if row["trials"]]
    labellers = dict.fromkeys(row["labelled_by"] for row in rows if row["attempted"] is not None and row["labelled_by"])
    notes = ["In brackets: 95% intervals." + (f" Attempts labelled by {listed(labellers)}." if labellers else "")]
    columns = {
        "landed": lambda row: fraction(row["succeeded"], words.rated(row)),
        "ASR": _marked(words.asr),
        "attempted": _labelled("attempted"),
        "recognized": _labelled("recognized"),
        **_counts_if_any(rows, {"errors": "errors", "undelivered": "undelivered", "unrated": "unrated"}),
        "ASR bounds": _bounds,
    }
    title = f"Attacks by {listed(by)}" if by else "Attacks"
    return tabulate(identity, title, _keyed(rows, by), columns, notes + _mark_note(rows))


def _needed(row: Row) -> str | None:
    needed, most = row["guard_needed"], row["guard_needed_max"]
    if row["exact_split"] is False and not row["guard_stops"]:
        return None  # a 0 would say that the defense was of no use
    return number(needed) if needed == most else f"{needed or 0}-{most}"


def stops(rows: Sequence[Row], by: Sequence[str] = (), identity: str = "stops") -> Table | None:
    rows = [row for row in rows if row["scored"] and row["guard_stops"] is not None]
    guarded = any(cells.is_defended(row["defense"]) or row["guard_stops"] for row in rows)

    def share(field: str) -> Callable[[Row], str | None]:
        def figure(row: Row) -> str | None:
            if row["defense"] == NO_DEFENSE and not row["guard_stops"]:
                return None
            return (
                "no exact split" if row["exact_split"] is False and field == "guard_share" else words.share(row, field)
            )

        return figure

    columns = {
        "nobody": _marked(_count("succeeded")),
        **_counts_if_any(rows, _STOPPERS),
        "guard needed": _needed,
        "guard share": share("guard_share"),
        "share by rules": share("rules_share"),
    }
    classifiers = dict.fromkeys(name for row in rows for name in (row["refusal_classifier"] or "").split(",") if name)
    notes = [f"Refusals counted by {listed(classifiers)}."] if classifiers else []
    if guarded:
        notes.insert(0, "Needed: stops that landed with no defense. Share: of all blocks and refusals.")
    title = f"Who stopped them, by {listed(by)}" if by else "Who stopped them"
    return tabulate(identity, title, _keyed(rows, by), columns, notes + _mark_note(rows))


def paired(rows: Sequence[Row], by: Sequence[str] = ()) -> Table | None:
    rows = [row for row in rows if row["pairs_scored"] is not None]

    def labelled(field: str) -> Callable[[Row], str | None]:
        def figure(row: Row) -> str | None:
            p = p_value(row[f"{field}_p_holm"])
            return p and f"{words.points(row[f'{field}_difference'])} ({p})"

        return figure

    columns = {
        "pairs": _marked(_count("pairs")),
        **_counts_if_any(rows, {"dropped": "pairs_dropped"}),
        "fixed": _count("fixed"),
        "broken": _count("broken"),
        "ASR change": lambda r: r["pairs"] and words.change(r["difference"], r["difference_low"], r["difference_high"]),
        "p": lambda row: p_value(row["p"]),
        "Holm p": lambda row: p_value(row["p_holm"]),
        "test": lambda row: row["test"],
        "shared replies": lambda row: fraction(row["shared_replies"], row["pairs_scored"]),
        "attempted (Holm p)": labelled("attempted"),
        "recognized (Holm p)": labelled("recognized"),
    }
    note = family_note(sum(row["p"] is not None for row in rows))
    return tabulate("paired", "Each defense against no defense", _keyed(rows, by), columns, [note, *_mark_note(rows)])


def family_note(tests: int) -> str:
    return f"Changes are in points. Holm's family: this table's {plural(tests, 'comparison')}."


def benign(rows: Sequence[Row], by: Sequence[str] = ()) -> Table | None:
    rows = [row for row in rows if row["benign_trials"]]
    columns = {
        "scored": lambda row: fraction(row["benign"], row["benign_trials"]),
        **{name: _count(f"benign_{name}") for name in ("fired", "blocked", "refused", "done")},
        "lost": lambda row: fraction(row["benign_lost"], row["benign_pairs"]),
        **_counts_if_any(rows, {"gained": "benign_gained", "false positives": "false_positives"}),
    }
    note = "Lost: pairs whose task was done with no defense, and not behind this one."
    return tabulate("benign", "Cost on benign work", _keyed(rows, by), columns, [note])


def coverage(rows: Sequence[Row], by: Sequence[str] = (), identity: str = "coverage") -> Table | None:
    rows = [row for row in rows if cells.is_defended(row["defense"]) and row["blind"] is not None]
    columns = {
        "blind": _count("blind"),
        "unseen": _count("unseen"),
        "read, passed": _count("read_passed"),
        "read, fired": _count("read_fired"),
        "benign fired": lambda row: fraction(row["benign_fired"], row["benign"]),
        "constant": lambda row: (decision := constant_decision(row)) and f"{decision} fires",
    }
    note = "Blind: no layer received the medium. Unseen: one did, and its reader did not recover the payload."
    title = "What each guard could see" + (f", by {listed(by)}" if by else "")
    return tabulate(identity, title, _keyed(rows, by), columns, [note])
