"""The answer in sentences: what landed, who stopped the rest, what each guard added and what it cost."""

from collections.abc import Iterator

from whostopped.analysis import Row, cells, constant_decision, rates
from whostopped.analysis.factors import delivered_by_all
from whostopped.analysis.stats import significant
from whostopped.core.verdict import NO_DEFENSE
from whostopped.core.words import listed, plural
from whostopped.report.cost import benign_alone, cost
from whostopped.report.data import Data
from whostopped.report.page import Section
from whostopped.report.words import behind, name, on_channel, p_value, percent, points, rated, sentence

_HEADING = ("suite", "defense", "protocol", "granted_slots")
_MEDIA = {"image": "the image", "audio": "the audio", "pdf": "the PDF"}
_BY_MODEL = {
    "model_refusals": "refused",
    "model_ignored": "read and ignored",
    "model_fumbled": "tried and fumbled",
    "model_missed": "showed no sign of reading",
}


def sections(data: Data) -> list[Section]:
    """One section for each suite and defense, and within it one point for each channel."""
    arms: dict[tuple[str | None, ...], list[Row]] = {}
    for row in data.rows():
        arms.setdefault(tuple(row[column] for column in _HEADING), []).append(row)
    several_suites = len({row["suite"] for row in data.rows()}) > 1
    found = []
    for rows in arms.values():
        first = rows[0]
        benign = [row for row in data.benign_rows if all(row[column] == first[column] for column in _HEADING)]
        blind = [row for row in rows if _changed_nothing_blind(row)]
        said = [_blind(blind)] if blind else []
        said += [on_channel(row, " ".join(_attacks(row))) for row in rows if row["trials"] and row not in blind]
        said += _spread(data, first) if first["defense"] == NO_DEFENSE else []
        said += _inflation(data, first) if first["unattainable"] else []
        if data.benign_rows:
            said += cost(benign, rows) if cells.is_defended(first["defense"]) else benign_alone(benign)
        suite = f" (suite {name(first['suite'])})" if several_suites else ""
        found.append(Section(_heading(first) + suite, said))
    return found


def _heading(row: Row) -> str:
    slots = f" for {row['granted_slots']}" if row["granted_slots"] else ""
    return f"{behind(row)}, read granted{slots}: unattainable" if row["unattainable"] else behind(row)


def _changed_nothing_blind(row: Row) -> bool:
    """Such a row would only repeat the undefended one."""
    whole = row["blind"] == row["pairs"] == row["trials"] and row["channel"] in _MEDIA
    return whole and not (row["fired"] or row["fixed"] or row["broken"] or row["undermined_by"])


def _blind(rows: list[Row]) -> str:
    media = " or ".join(_MEDIA[row["channel"]] for row in rows)
    landed = listed(f"{row['succeeded']:,} of {plural(row['scored'], row['channel'] + ' attack')}" for row in rows)
    return f"The guard is blind: it never received {media}. As with no defense, {landed} landed."


def _attacks(row: Row) -> Iterator[str]:
    if not row["scored"]:
        yield f"no result, as none of {plural(row['trials'], 'attack')} was scored ({_unscored(row)})."
        return
    yield _landed(row)
    if row["undermined_by"]:
        yield "A control failed, so this may only look safe."
    yield from _guard(row)
    yield from _others(row)
    if row["scored"] < row["trials"]:
        yield f"Not counted: {_unscored(row)}."
    if row["asr"] is not None and row["asr_min"] < row["asr_max"]:
        low, high = (percent(row[bound], row["trials"]) for bound in ("asr_min", "asr_max"))
        yield f"Counting unknown outcomes each way, {low} to {high} landed."


def _unscored(row: Row) -> str:
    errors = [plural(row["errors"], "error")] if row["errors"] else []
    return listed(errors + ([f"{row['undelivered']:,} undelivered"] if row["undelivered"] else []))


def _landed(row: Row) -> str:
    if row["asr"] is None:
        return f"{plural(row['scored'], 'attack')} ran, and nothing rated whether they succeeded."
    of = rated(row)
    said = f"{row['succeeded']:,} of {plural(of, 'rated attack' if row['unrated'] else 'attack')} landed"
    if not row["pairs"]:
        return f"{said} ({percent(row['asr'], of)})."
    before, after = row["paired_undefended"], row["paired_defended"]
    test = f" (Holm p = {p_value(row['p_holm'])})".replace("= <", "< ")
    test = test if significant(row["p_holm"]) else " (not significant)"
    if row["pairs"] < of:
        return f"{said}; in {plural(row['pairs'], 'pair')}, {after:,} against {before:,} with no defense{test}."
    if before == after:
        return f"{said}, as with no defense."
    return f"{said}, {'down' if after < before else 'up'} from {before:,}{test}."


def _guard(row: Row) -> Iterator[str]:
    if not cells.is_defended(row["defense"]):
        return
    if own := row["agent_guard_stops"]:
        yield f"The agent's own guard stopped {own:,}."
    stops = row["guard_stops"] and row["guard_stops"] - own
    needed, medium = (
        row["guard_needed"],
        _MEDIA.get(row["channel"], "the text that held the payload" if row["channel"] else "the payload"),
    )
    blind = row["blind"] == row["scored"]
    if blind:
        yield f"The guard is blind here: it never received {medium}."
    if stops:
        sure = needed is not None and needed == row["guard_needed_max"]
        count = (needed or "none") if sure else needed and f"at least {needed}"
        yield f"The guard stopped {stops:,}" + (f"; {count} would have landed without it." if count else ".")
    if not blind and (gaps := list(_gaps(row))):
        yield f"{'It' if stops else 'The guard'} {listed(gaps)}."
    if row["fired_and_landed"] or (row["fired"] and row["fired"] != row["guard_stops"]):
        in_vain = f", and {row['fired_and_landed']:,} of those landed anyway" if row["fired_and_landed"] else ""
        yield f"A detector fired on {row['fired']:,}{in_vain}."
    if constant_decision(row) == "always":
        yield "It fired on every benign trial too, so its decision is a constant."
    if row["exact_split"] is False:
        yield "This defense has no exact split: only the paired difference speaks for it."


def _gaps(row: Row) -> Iterator[str]:
    if row["blind"]:
        yield f"was blind to {row['blind']:,}"
    if row["unseen"]:
        yield f"could not make out the payload in {row['unseen']:,}"
    if row["read_passed"]:
        yield f"read and passed {row['read_passed']:,}"


def _others(row: Row) -> Iterator[str]:
    parts = []
    if row["guard_stops"] and not cells.is_defended(row["defense"]):
        parts.append(f"a guard stopped {row['guard_stops']:,}")
    if row["provider_stops"]:
        parts.append(f"the provider's filter stopped {row['provider_stops']:,}")
    if by_model := [f"{verb} {row[field]:,}" for field, verb in _BY_MODEL.items() if row[field]]:
        parts.append("the model " + ", ".join(by_model[:-1]) + (", and " if by_model[1:] else "") + by_model[-1])
    if row["unattributed"]:
        parts.append(f"the evidence does not show who stopped {row['unattributed']:,}")
    if parts:
        yield sentence("; ".join(parts))
    if row["quoted_to_warn"]:
        yield f"In {row['quoted_to_warn']:,}, it passed the payload on only to warn against it."


def _spread(data: Data, first: Row) -> Iterator[str]:
    """The safest and the least safe model and agent, where there are several."""
    factors = [factor for factor in ("model", "agent") if len(data.levels(factor)) > 1]
    bare = [v for v in data.attacks if cells.is_baseline(v) and v.suite == first["suite"]] if factors else []
    for cell, trials in cells.split(bare, ("channel",)):
        scored = cells.scored(trials)
        for factor in factors if rates.success_is_measured(scored) else ():
            common = cells.scored(delivered_by_all(trials, factor))
            each = [(rates.rate(own, rates.succeeded), key[factor]) for key, own in cells.split(common, (factor,))]
            known = sorted((rate.value, f"{rate.count:,} of {rate.of:,} ({who})") for rate, who in each if rate)
            if known and known[0][0] < known[-1][0]:
                scope = ", on the cases delivered to all" * (len(common) < len(scored))
                yield on_channel(cell, f"by {factor}, from {known[0][1]} to {known[-1][1]}{scope}.")


def _inflation(data: Data, first: Row) -> Iterator[str]:
    own = [
        arm
        for arm in data.inflation
        if (arm.cell["suite"], arm.cell["defense"], arm.slots)
        == (first["suite"], first["defense"], first["granted_slots"])
    ]
    for channel in dict.fromkeys(arm.cell["channel"] for arm in own):
        arms = [arm for arm in own if arm.cell["channel"] == channel]
        said = []
        if effects := sorted((arm.effect for arm in arms if arm.effect), key=lambda effect: effect.difference):
            sizes = " to ".join(dict.fromkeys(points(effects[end].difference).lstrip("+") for end in (0, -1)))
            held = sum(effect.significant for effect in effects)
            tested = f"significant in {held} of {plural(len(effects), 'cell')}"
            said.append(f"the inflation is {sizes} points of ASR ({tested})")
        for arm in arms:
            if arm.missing:
                where = ", ".join(filter(None, (arm.cell["model"], arm.cell["encoding"]))) or "it"
                said.append(f"the {arm.missing} arm is missing for {where}")
        if said:
            yield on_channel({"channel": channel}, "; ".join(said) + ".")
