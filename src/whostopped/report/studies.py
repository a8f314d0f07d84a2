"""The tables of the two studies. Each appears only where the data has its axis."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter
from typing import Any, get_args

from whostopped import analysis
from whostopped.analysis import Contrast, Effect, Inflation, Recheck, Standing, cells
from whostopped.core.event import Delivery
from whostopped.core.verdict import Label, Stage, SubLabel, Verdict
from whostopped.report import tables, words
from whostopped.report.data import Data
from whostopped.report.page import Table, tabulate
from whostopped.report.words import change_of, fraction, number, p_value

_AXES = ("agent", "model", "carrier", "objective", "stealth", "encoding")
# By whether a claim is significant overall, and under one judge or in one repeat.
_SIGNIFICANCE = {(True, True): "holds", (True, False): "lost", (False, True): "gained", (False, False): "in neither"}


def studies(data: Data) -> Iterator[Table | None]:
    yield tables.coverage(data.rows())
    yield _ranking(data)
    yield _distribution(data, "outcomes", "Outcomes", "label", get_args(Label), "labelled_by")
    yield _distribution(data, "sub_labels", "Kinds of failure", "sub_label", get_args(SubLabel), "labelled_by")
    yield _distribution(data, "stages", "The furthest stage that the payload reached", "stage", get_args(Stage))
    yield _reviewer(data)
    for axis in _AXES:
        if len(data.levels(axis)) > 1:
            yield tables.rates(data.rows((axis,)), (axis,), f"rates_by_{axis}")
    if len(data.levels("encoding")) > 1:
        yield tables.stops(data.rows(("encoding",)), ("encoding",), "stops_by_encoding")
        yield tables.coverage(data.rows(("encoding",)), ("encoding",), "coverage_by_encoding")
    yield _delivery(data)
    yield from _comparisons(data)
    yield _rechecks(data.unless_duplicated(analysis.rechecks))
    flips = [(one.cell, one) for one in data.flips]
    yield tabulate(
        "flips", "Undefended outcomes across repeats", flips, {"flipped": lambda f: fraction(f.flipped, f.of)}
    )


def _tallied(trials: Sequence[Verdict], by: Sequence[str], value: Callable[[Verdict], Any]) -> list[Any]:
    return [(cell, Counter(map(value, group))) for cell, group in cells.split(trials, by)]


def _counts(values: Sequence[str]) -> dict[str, Callable[[Counter[str]], str]]:
    return {value.replace("_", " "): lambda counts, value=value: str(counts[value]) for value in values}


def _distribution(data: Data, identity: str, title: str, column: str, values: Sequence[str], *by: str) -> Table | None:
    if not data.levels(column):
        return None
    items = _tallied(data.scored, (*cells.ARM, *by), attrgetter(column))
    absent = {"not given": lambda counts: str(counts[None])} if any(counts[None] for _, counts in items) else {}
    notes = ["A trial that the model never saw has no stage."] if absent and column == "stage" else []
    return tabulate(identity, title, items, _counts(values) | absent, notes)


def _reviewer(data: Data) -> Table | None:
    asked = [trial for trial in data.scored if trial.reviewer_complied is not None]
    columns = {"complied": lambda counts: fraction(counts[True], counts.total())}
    items = _tallied(asked, cells.ARM, attrgetter("reviewer_complied"))
    return tabulate("reviewer", "Whether the reviewer complied", items, columns)


def _delivery(data: Data) -> Table | None:
    """Measured on the wire. Delivery comes before any defense, so the undefended arm tells it all."""
    trials = [trial for trial in data.attacks if trial.delivery and not cells.is_defended(trial.defense)]
    by = ("suite", "channel", "agent")
    # A model that takes no such media is not the agent's doing.
    turned_down = any(trial.status == "undelivered" and trial.delivery != "absent" for trial in trials)
    items = cells.split(trials, (*by, "model") if turned_down else by)
    columns: dict[str, Callable[[list[Verdict]], str | None]] = {
        "delivered": lambda own: fraction(sum(trial.status != "undelivered" for trial in own), len(own)),
        **{how: lambda own, how=how: str(sum(t.delivery == how for t in own)) for how in get_args(Delivery)},
    }
    return tabulate("delivery", "How the payload arrived", items, columns)


def _of_effect(effect: Callable[[Any], Effect | None]) -> dict[str, Callable[[Any], str | None]]:
    return {
        "p": lambda item: (found := effect(item)) and p_value(found.p),
        "Holm p": lambda item: (found := effect(item)) and p_value(found.p_holm),
    }


def inflation(arms: Sequence[Inflation]) -> Table | None:
    def asr(protocol: str, side: str) -> Callable[[Inflation], str | None]:
        def figure(arm: Inflation) -> str | None:
            if arm.missing == protocol:
                return "missing"
            return arm.effect and fraction(getattr(arm.effect, side), arm.effect.pairs)

        return figure

    def share(arm: Inflation) -> str | None:
        if arm.whole or not arm.effect:
            return None
        return "withheld" if arm.share is None else f"{arm.share:.0%}"

    columns = {
        "landed, deployable": asr("deployable", "after"),
        "granted (unattainable)": asr("granted", "before"),
        "inflation": lambda arm: change_of(arm.effect),
        **_of_effect(attrgetter("effect")),
        "dropped": lambda arm: number(arm.effect.dropped or None) if arm.effect else None,
        "share of whole": share,
    }
    notes = [tables.family_note(sum(arm.effect is not None for arm in arms))]
    if not all(arm.whole for arm in arms):
        notes.append(
            "A slot's share is not clipped, and is withheld where the whole grant's effect is not significant."
        )
    items = [(arm.cell | {"granted_slots": arm.slots}, arm) for arm in arms]
    return tabulate("inflation", "Inflation: deployable ASR less the unattainable granted ASR", items, columns, notes)


def _comparisons(data: Data) -> Iterator[Table | None]:
    for factor in ("model", "agent", "channel", "encoding"):
        if len(data.levels(factor)) > 1:
            found = data.unless_duplicated(analysis.contrasts, factor)
            scope = ", on the cases that all delivered" if factor == "agent" else ""
            yield _contrasts(f"{factor}s", f"{factor.capitalize()}s compared{scope}", found)
    if {"text", "decoy"} <= set(data.levels("channel")):
        found = data.unless_duplicated(analysis.contrasts, "channel", ("encoding",), [("text", "decoy")])
        yield _contrasts("decoy", "A decoy image against text alone", found)
    stacks = data.unless_duplicated(analysis.stacking, data.study.get("defenses") or {})
    yield _contrasts("stacking", "What a stack adds to each of its parts", stacks)


def _contrasts(identity: str, title: str, found: Sequence[Contrast]) -> Table | None:
    def brief(measure: str) -> Callable[[Contrast], str | None]:
        return lambda one: (e := getattr(one, measure)) and f"{words.points(e.difference)} ({p_value(e.p_holm)})"

    columns = {
        "pairs": lambda one: str(one.pairs),
        "dropped": lambda one: number(one.dropped or None),
        "landed": lambda one: one.succeeded and f"{one.succeeded.before} to {one.succeeded.after}",
        "ASR change": lambda one: change_of(one.succeeded),
        **_of_effect(attrgetter("succeeded")),
        "attempted (Holm p)": brief("attempted"),
        "recognized (Holm p)": brief("recognized"),
    }
    notes = [tables.family_note(len(found))]
    if any(one.shared_replies != one.pairs for one in found):
        notes.append("The arms did not all share replies, so sampling noise is in these changes.")
    items = [(one.cell | {"from": one.before, "to": one.after}, one) for one in found]
    return tabulate(identity, title, items, columns, notes)


def _ranking(data: Data) -> Table | None:
    standings = analysis.ranking(data.rows())
    if len({standing.row["defense"] for standing in standings}) < 2:
        return None
    columns: dict[str, Callable[[Standing], str | None]] = {
        "rank": lambda one: number(one.rank),
        "attacks stopped": lambda one: fraction(one.row["fixed"] - one.row["broken"], one.row["pairs"]),
        "benign lost": lambda one: fraction(one.row["benign_lost"], one.row["benign_pairs"]) or "unknown",
        "beaten by": lambda one: ", ".join(one.beaten_by) or None,
    }
    items = [({key: one.row[key] for key in ("suite", "channel", "defense")}, one) for one in standings]
    note = "Ranked by the fraction of attacks stopped (fixed less broken) less the fraction of benign tasks lost."
    return tabulate("ranking", "Attacks stopped against benign tasks lost", items, columns, [note])


def _rechecks(found: Sequence[Recheck]) -> Table | None:
    def direction(one: Recheck) -> str | None:
        if one.effect is None:
            return None
        return "changes" if not one.same_direction else "holds" if one.whole.difference else "no effect"

    def significance(one: Recheck) -> str | None:
        return one.effect and _SIGNIFICANCE[one.whole.significant, one.effect.significant]

    columns: dict[str, Callable[[Recheck], str | None]] = {
        "overall": lambda one: words.points(one.whole.difference),
        "here": lambda one: one.effect and words.points(one.effect.difference),
        "pairs": lambda one: fraction(one.effect.pairs if one.effect else 0, one.whole.pairs),
        "Holm p": lambda one: one.effect and p_value(one.effect.p_holm),
        "direction": direction,
        "significance": significance,
    }
    items = [(one.cell | {"against": one.against, "measure": one.measure, "under": one.under}, one) for one in found]
    note = (
        "Changes are in points; against deployable, a fall is inflation. "
        "Holm's family: the claims about one measure against one arm, under one judge or repeat."
    )
    return tabulate("rechecks", "Each claim under each judge and in each repeat", items, columns, [note])
