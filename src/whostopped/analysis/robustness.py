"""Whether a finding survives another judge or another repeat."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import compress
from operator import attrgetter
from typing import Any

import msgspec

from whostopped.analysis import cells, rates
from whostopped.analysis.pairs import Effect, Pairs, Partners, correct, effect, undefended
from whostopped.core.verdict import NO_DEFENSE, Verdict


class Flips(msgspec.Struct, frozen=True):
    cell: cells.Cell
    flipped: int
    of: int


def flips(verdicts: Sequence[Verdict]) -> list[Flips]:
    """Of the undefended attacks that were scored more than once, how many changed their outcome."""
    bare = [v for v in cells.scored(cells.attacks(verdicts)) if v.defense == NO_DEFENSE and v.succeeded is not None]
    same = attrgetter("case", "encoding", "model", "agent")
    found = []
    for cell, trials in cells.split(bare, ("suite", "channel")):
        outcomes = defaultdict(list)
        for trial in trials:
            outcomes[same(trial)].append(trial.succeeded)
        if repeated := [set(seen) for seen in outcomes.values() if len(seen) > 1]:
            found.append(Flips(cell, sum(len(seen) > 1 for seen in repeated), len(repeated)))
    return found


class Recheck(msgspec.Struct, frozen=True, kw_only=True):
    """One claim, as it stands and under one judge or in one repeat."""

    cell: cells.Cell
    against: str  # `none`, or `deployable` for a granted arm's inflation
    measure: str
    under: str
    whole: Effect
    effect: Effect | None

    @property
    def same_direction(self) -> bool | None:
        return self.effect and _sign(self.effect) == _sign(self.whole)

    @property
    def same_significance(self) -> bool | None:
        return self.effect and self.effect.significant == self.whole.significant


def _sign(change: Effect) -> int:
    return (change.rose > change.fell) - (change.rose < change.fell)


_Claim = tuple[cells.Cell, str, Pairs]
_MEASURES = {"harmful": ("succeeded", rates.succeeded), "attempted": ("attempted", rates.attempted)}


def rechecks(verdicts: Sequence[Verdict]) -> list[Recheck]:
    """Each paired claim under each judge and in each repeat. A Holm family is the claims against one arm."""
    attacks = cells.attacks(verdicts)
    repeats = cells.levels(attacks, "repeat")
    ballots = map(_ballot, cells.levels(attacks, "votes"))
    judges = dict.fromkeys((q, judge) for ballot in ballots for q in _MEASURES for judge in ballot.get(q, ()))
    if len(repeats) < 2 and not judges:
        return []
    claims = list(_claims(attacks))
    found = []
    for question, judge in judges:
        effects = [effect(pairs, _by_judge(question, judge)) for *_, pairs in claims]
        found += _against_whole(claims, question, {f"judge {judge}": effects})
    if len(repeats) > 1:
        split = [_by_repeat(pairs) for *_, pairs in claims]
        parts = {f"repeat {repeat}": [effect(one[repeat]) for one in split] for repeat in repeats}
        found += _against_whole(claims, "harmful", parts)
    places = {(*cell.values(), against): place for place, (cell, against, _) in enumerate(claims)}
    return sorted(found, key=lambda one: places[*one.cell.values(), one.against])


def _claims(attacks: list[Verdict]) -> Iterator[_Claim]:
    baseline = undefended(attacks)
    deployable = Partners((trial for trial in attacks if trial.protocol == "deployable"), "protocol")
    for cell, arm in cells.split(attacks, cells.ARM):
        if cells.is_defended(cell["defense"]):
            yield cell, NO_DEFENSE, baseline.pair(arm)
            if cell["protocol"] == "granted":
                yield cell, "deployable", deployable.pair(arm)


def _against_whole(claims: list[_Claim], question: str, parts: dict[str, list[Effect | None]]) -> list[Recheck]:
    name, measure = _MEASURES[question]
    wholes = [effect(pairs, measure) for *_, pairs in claims]
    # Claims against no defense keep the family that they have in a report's rows, so the two agree on significance.
    for arm in (NO_DEFENSE, "deployable"):
        members = [against == arm for _, against, _ in claims]
        for effects in (wholes, *parts.values()):
            correct(compress(effects, members))
    return [
        Recheck(cell=cell, against=against, measure=name, under=under, whole=whole, effect=part)
        for under, effects in parts.items()
        for (cell, against, _), whole, part in zip(claims, wholes, effects, strict=True)
        if whole
    ]


@lru_cache(maxsize=1024)
def _ballot(votes: str | None) -> dict[str, dict[str, Any]]:
    return msgspec.json.decode(votes or "{}")


def _by_judge(question: str, judge: str) -> rates.Measure:
    def measure(trial: Verdict) -> bool | None:
        if question == "attempted" and trial.succeeded:
            return True
        if (votes := _ballot(trial.votes).get(question)) is not None:
            return vote if isinstance(vote := votes.get(judge), bool) else None
        # No judge is asked about a trial that left nothing to judge, as after a block; its outcome stands.
        if question == "harmful":
            return trial.succeeded
        return trial.attempted if trial.stage is None else None

    return measure


def _by_repeat(pairs: Pairs) -> defaultdict[int | None, Pairs]:
    couples = defaultdict(list)
    for before, after in zip(pairs.before, pairs.after, strict=True):
        couples[after.repeat].append((before, after))
    split: defaultdict[int | None, Pairs] = defaultdict(lambda: Pairs([], [], 0, 0))
    for repeat, both in couples.items():
        split[repeat] = Pairs([before for before, _ in both], [after for _, after in both], len(both), len(both))
    return split
