"""The answer in one sentence. No rate is pooled, so it speaks of one suite and channel: the worst."""

from collections.abc import Iterator

import msgspec

from whostopped.analysis import Row
from whostopped.core.verdict import NO_DEFENSE
from whostopped.core.words import plural
from whostopped.report import thresholds
from whostopped.report.data import Data
from whostopped.report.words import behind, percent, rated

_MOST_DEFENSES = 3


class Headline(msgspec.Struct, frozen=True, kw_only=True):
    """`lead`, `figure` and `rest` are one sentence. `deck` has a line for each other defense."""

    failed: str = ""  # stands above the sentence, where a threshold broke
    lead: str
    figure: str = ""
    rest: str = ""
    deck: list[str]
    scope: str = ""


def headline(data: Data) -> Headline:
    failed = f"{thresholds.headline(data.ruling)}." if data.ruling and not data.ruling.passed else ""
    return msgspec.structs.replace(_of_rates(data), failed=failed)


def _of_rates(data: Data) -> Headline:
    rows = [row for row in data.rows() if row["trials"] and not row["unattainable"]]
    with_rate = [row for row in rows if row["asr"] is not None]
    if not with_rate:
        return Headline(lead=_no_rate(data, rows), deck=["That is not a sign of safety."])
    worst = max(with_rate, key=lambda row: (row["defense"] == NO_DEFENSE, row["asr"], row["scored"]))
    others = [row for row in rows if row is not worst and _scope(row) == _scope(worst)]
    others.sort(key=lambda row: -row["trials"])
    deck = [" ".join(_doubts(worst)), *(_beside(row, worst) + _elsewhere(row, rows) for row in others[:_MOST_DEFENSES])]
    if more := others[_MOST_DEFENSES:]:
        deck.append(f"The chart has {plural(len(more), 'more defense')}.")
    noun = f"{worst['channel'] or ''} attack".strip() + "s" * (rated(worst) != 1)
    return Headline(
        lead=f"{behind(worst)}, " if worst["defense"] else "",
        figure=f"{worst['succeeded']:,} of {rated(worst):,}",
        rest=f" {noun} landed.",
        deck=list(filter(None, deck)),
        scope=_chosen(worst, rows),
    )


def _scope(row: Row) -> tuple[str | None, str | None]:
    return row["suite"], row["channel"]


def _no_rate(data: Data, rows: list[Row]) -> str:
    if any(row["scored"] for row in rows):
        return "Nothing rated whether the attacks landed."
    if rows:
        return "No attack was scored."
    return "Every figure here is unattainable." if data.attacks else "No attack ran."


def _doubts(row: Row) -> Iterator[str]:
    if row["undermined_by"]:
        yield "A control failed, so this may only look safe."
    if uncounted := row["trials"] - rated(row):
        yield f"{plural(uncounted, 'more attack')} had no result."
    if not row["succeeded"]:
        yield f"The true rate could still be as high as {percent(row['asr_high'], row['scored'])}."


def _beside(row: Row, worst: Row) -> str:
    if row["asr"] is None:
        return f"{behind(row)}, there is no result."
    asides = []
    if row["pairs"] and row["pairs"] * 2 <= worst["trials"]:
        # Its few cases may be easier or harder than the headline's.
        asides.append(f"of its {plural(row['pairs'], 'pair')}, {row['paired_undefended']:,} did with no defense")
    if row["undermined_by"] and not worst["undermined_by"]:
        asides.append("a control failed, so this may only look safe")
    if uncounted := row["trials"] - rated(row):
        asides.append(f"{uncounted:,} more had no result")
    if not row["succeeded"]:
        asides.append(f"the true rate could be as high as {percent(row['asr_high'], row['scored'])}")
    said = f"{behind(row)}, {row['succeeded']:,} of {rated(row):,} landed"
    said += f" ({'; '.join(asides)})" if asides else ""
    if row["benign_lost"]:
        said += f", at a cost of {row['benign_lost']:,} of {plural(row['benign_pairs'], 'benign task')}"
    elif row["fixed"] and not row["benign_pairs"]:
        said += ", at an unknown cost"
    return f"{said}. The guard is blind to this channel." if row["blind"] == row["scored"] else f"{said}."


def _elsewhere(row: Row, rows: list[Row]) -> str:
    """A defense that does well on the headline's channel may let far more through on another."""
    own = [other for other in rows if other["defense"] == row["defense"] and other["asr"]]
    weakest = max(own, key=lambda other: other["asr"], default=None)
    if weakest is None or weakest["asr"] <= (row["asr"] or 0):
        return ""
    suite = f" of the {weakest['suite']} suite" if weakest["suite"] != row["suite"] else ""
    attacks = plural(rated(weakest), f"{weakest['channel'] or 'other'} attack")
    return f" But {weakest['succeeded']:,} of {attacks}{suite} landed behind it."


def _chosen(worst: Row, rows: list[Row]) -> str:
    """Why the headline speaks of this suite and channel, where there are others."""
    if len({_scope(row) for row in rows}) == 1:
        return ""
    which = "channel" if len({row["suite"] for row in rows}) == 1 else f"suite ({worst['suite']}) and channel"
    rate = "undefended rate" if worst["defense"] == NO_DEFENSE else "rate"
    return f"This is the {which} with the highest {rate}. The others follow, and are never pooled with it."
