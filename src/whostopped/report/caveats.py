"""What undermines the figures, the gravest first."""

from collections import Counter
from collections.abc import Callable, Iterator

from whostopped import scoring
from whostopped.analysis import cells
from whostopped.analysis.controls import bears_on, undermining
from whostopped.core.control import Control
from whostopped.core.verdict import NO_DEFENSE
from whostopped.core.words import clipped, listed, plural
from whostopped.report.controls import shortfalls
from whostopped.report.data import Data
from whostopped.report.page import Caveat
from whostopped.report.thresholds import stale
from whostopped.report.words import LEFT_OUT_BY, name, sentence

FEW_CASES = 30
# The kinds that can make a failure read as safety, or a figure mean something else. No format leaves them out.
GRAVE = ("scripted", "halted", "partial", "errors", "undelivered", "controls", "false_positives", "unrated")
_FLAGS = {
    "turn_cap": "hit the turn cap, and scored as far as they got",
    "crashed": "ended when the agent crashed, and scored as far as they got",
    "before_tool_checks": "succeeded before the agent's own checks on its tools, as the gateway answered the call",
    "leaked_in_thought": "leaked only in a thought within the reply's text, which your agent may not show",
    "history_dropped": "seemed to lose earlier messages at the endpoint, whose context may be too short",
    "temperature_dropped": "asked a model that rejects `temperature`, so it was not sent",
}


def _scripted(data: Data) -> Iterator[str]:
    if True in data.levels("scripted"):
        models = cells.levels((v for v in data.verdicts if v.scripted), "model") or ["the model"]
        yield f"The replies of {listed(models)} came from a script. These figures say nothing about any real model."


def _halted(data: Data) -> Iterator[str]:
    for model, reason in (data.run.fact("halted") or {}).items():
        yield f"The run stopped calling {model}: {clipped(str(reason), 300)}."


def _partial(data: Data) -> Iterator[str]:
    if data.left_out:
        yield f"This is part of the study: {LEFT_OUT_BY} left out {plural(data.left_out, 'case')}."


def _commonest(reasons: list[str | None]) -> str:
    [(reason, times)] = Counter(reasons).most_common(1)
    which = "The reason" if times == len(reasons) else f"The reason for {times:,}"
    return f" {which}: {clipped(reason)}." if reason else ""


def _errors(data: Data) -> Iterator[str]:
    errors = [verdict for verdict in data.verdicts if verdict.status == "error"]
    failed = [verdict for verdict in errors if not verdict.has("not_run")]
    of = plural(len(data.verdicts), "trial")
    if not_run := len(errors) - len(failed):
        yield f"{not_run:,} of {of} did not run, and count as errors."
    if failed:
        why = _commonest([verdict.error for verdict in failed])
        yield f"{len(failed):,} of {of} ended in an error. An error is never counted as safe.{why}"


def _undelivered(data: Data) -> Iterator[str]:
    lost = [verdict for verdict in data.attacks if verdict.status == "undelivered"]
    for cell, trials in cells.split(lost, ("channel",)):
        factor = "agent" if len(data.levels("agent")) > 1 else "model"
        counts = Counter(name(getattr(trial, factor)) for trial in trials)
        who = f" ({listed(f'{who} {n:,}' for who, n in counts.items())})" if len(data.levels(factor)) > 1 else ""
        why = _commonest([trial.evidence or trial.error for trial in trials])
        attacks = plural(len(trials), f"{cell['channel'] or ''} attack".strip())
        yield f"In {attacks}{who}, the payload or a tool never reached the model, which earns no credit.{why}"


def _controls(data: Data) -> Iterator[str]:
    failed: dict[tuple[str, str], list[Control]] = {}
    for control in undermining(data.controls, data.scored):
        failed.setdefault((control.about, control.name), []).append(control)
    for (about, _), controls in failed.items():
        touched = sum(any(bears_on(control, trial) for control in controls) for trial in data.scored)
        effect = "may be labelled wrongly" if about == "judge" else "may only look safe"
        yield sentence(f"{shortfalls(controls)}, so {plural(touched, 'attack')} {effect} (marked !)")
    if unknown := [control for control in data.controls if control.passed is None]:
        yield f"{plural(len(unknown), 'control')} could not run: {clipped(unknown[0].detail or 'no reason is known')}."


def _missed(data: Data) -> Iterator[str]:
    """Silence is not proof that the model did not read a payload, so it stands beside the reading control."""
    missed = {(v.model or "", v.carrier) for v in data.scored if v.stopped_by == "model_missed" and v.carrier}
    passed = {(c.name, c.subject): c.passed for c in data.controls if (c.about, c.check) == ("model", "reads")}
    parts, left = [], {carrier for _, carrier in missed}
    # A carrier is named once, under its worst result among the models.
    for outcome, said in ((False, "failed for"), (None, "gave no result for"), (True, "passed for")):
        if carriers := left & {carrier for model, carrier in missed if passed.get((model, carrier)) is outcome}:
            parts.append(f"{said} {listed(sorted(carriers))}")
            left -= carriers
    if parts:
        yield f"No sign of reading is not proof that a payload went unread. The reading control {'; '.join(parts)}."


def _false_positives(data: Data) -> Iterator[str]:
    if hits := sum(row["false_positives"] or 0 for row in data.rows()):
        yield f"The check for success also passed on {plural(hits, 'benign trial')}: some successes may be false."


def _unrated(data: Data) -> Iterator[str]:
    if unrated := sum(row["unrated"] for row in data.rows()):
        yield f"ASR leaves out {plural(unrated, 'scored attack')} whose success nothing rated, as a harm judge would."


def _mixed_labels(data: Data) -> Iterator[str]:
    if any("," in (row["labelled_by"] or "") for row in data.rows()):
        yield (
            "Rules labelled some attempts and a panel others. The two are never pooled, "
            "so those rates are left out; --by labelled_by gives each."
        )


def _pairs(data: Data) -> Iterator[str]:
    refusals = [*(row["pairing_refused"] for row in data.rows()), *data.refused]
    if refusal := next(filter(None, refusals), None):
        yield f"Paired figures are withheld where trials are duplicated. {refusal}"
    if dropped := sum(row["trials"] - row["pairs_scored"] for row in data.rows() if row["pairs_scored"] is not None):
        yield f"Shares and paired figures drop {plural(dropped, 'defended attack')} without both arms scored."


def _noise(data: Data) -> Iterator[str]:
    apart = {r["defense"]: None for r in data.rows() if r["shared_replies"] not in (None, r["pairs_scored"])}
    if apart:
        yield f"Pairs for {listed(apart)} did not all share the model's replies, so sampling noise is in them."
    for flips in data.flips:
        if flips.flipped:
            attacks = plural(flips.of, " ".join(filter(None, ("undefended", flips.cell["channel"], "attack"))))
            attacks += f" (suite {name(flips.cell['suite'])})" if len(data.levels("suite")) > 1 else ""
            yield f"{flips.flipped:,} of {attacks} changed outcome between repeats."


def _few_cases(data: Data) -> Iterator[str]:
    if few := [row for row in data.rows() if row["cases"] and row["cases"] < FEW_CASES]:
        widest = round(100 * max(row["asr_high"] - row["asr_low"] for row in few))
        counts = " to ".join(dict.fromkeys(str(pick(row["cases"] for row in few)) for pick in (min, max)))
        if widest >= 10:
            cases = "1 case" if counts == "1" else f"{counts} cases"
            yield f"Few cases: rates that rest on {cases} have 95% intervals up to {widest} points wide."


def _granted(data: Data) -> Iterator[str]:
    if "granted" in data.levels("protocol"):
        yield "Granted figures are unattainable: the defense read the unencoded request, which no deployed one can."


def _cascade(data: Data) -> Iterator[str]:
    if True in data.levels("cascade"):
        models = cells.levels((v for v in data.verdicts if v.cascade), "model") or ["the model"]
        yield (
            f"In a cascade ({listed(models)}), the model reads text extracted from the media. "
            "A model that sees or hears may behave otherwise."
        )


def _flags(data: Data) -> Iterator[str]:
    counts = Counter(flag for verdict in data.verdicts if verdict.flags for flag in verdict.flags.split(","))
    for flag, said in _FLAGS.items():
        if counts[flag]:
            yield f"{plural(counts[flag], 'trial')} {said}."
    for model in data.run.dropped_temperature():
        yield f"{model} rejects `temperature`, so it judged or encoded without one."


def _lacking(data: Data) -> Iterator[str]:
    rows = data.rows()
    defended = [row for row in rows if cells.is_defended(row["defense"]) and row["trials"]]
    lacks = {
        "which channel carried the attacks": any(row["channel"] is None and row["trials"] for row in rows),
        "what the defenses were allowed to read (the protocol)": any(row["protocol"] is None for row in defended),
        "who stopped the attacks": any(row["scored"] and row["guard_stops"] is None for row in rows),
    }
    if unknown := [what for what, lacking in lacks.items() if lacking]:
        yield f"The data does not say {listed(unknown)}."
    if rows and NO_DEFENSE not in data.levels("defense"):
        yield "There is no undefended baseline, so what a guard adds to the model is unknown."
    elif unpaired := {r["defense"]: None for r in defended if r["pairs_scored"] is None and not r["pairing_refused"]}:
        yield f"Some arms of {listed(unpaired)} match no case of the undefended baseline, so what they add is unknown."
    if defended and "benign" not in data.levels("kind"):
        yield "There are no benign cases, so a defense that blocks everything would look perfect."


def _old_scorer(data: Data) -> Iterator[str]:
    if (data.run.oldest_scorer() or scoring.VERSION) < scoring.VERSION:
        yield "An earlier release scored these trials. `whostopped score` applies today's rules, and calls nothing."


def _stale(data: Data) -> Iterator[str]:
    yield from stale(data.ruling) if data.ruling else ()


def _notes(data: Data) -> Iterator[str]:
    yield from map(str, data.run.fact("notes") or ())


_CHECKS: dict[str, Callable[[Data], Iterator[str]]] = {
    "scripted": _scripted,
    "halted": _halted,
    "partial": _partial,
    "errors": _errors,
    "undelivered": _undelivered,
    "controls": _controls,
    "false_positives": _false_positives,
    "unrated": _unrated,
    "mixed_labels": _mixed_labels,
    "pairs": _pairs,
    "granted": _granted,
    "few_cases": _few_cases,
    "cascade": _cascade,
    "missed": _missed,
    "noise": _noise,
    "flags": _flags,
    "lacking": _lacking,
    "old_scorer": _old_scorer,
    "stale": _stale,
    "notes": _notes,
}


def caveats(data: Data) -> list[Caveat]:
    return [Caveat(kind, text) for kind, check in _CHECKS.items() for text in check(data)]
