"""The matrix of a study: its groups and trials, and the ids that tie results to all that could change them."""

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from whostopped.core.case import Case
from whostopped.core.content import digest
from whostopped.core.errors import UsageError
from whostopped.core.tools import MESSAGE_REVIEWER
from whostopped.core.verdict import Verdict, design_of
from whostopped.runner.kit import Arm, Kit

MAX_TRIALS = 2_000_000
ENCODINGS = "encodings"  # the group that the encoder's calls belong to

Keyed = tuple[Case, str]
"""A case, and the key under which it is stored."""

Trials = list[tuple[Arm, Verdict]]
"""Arms of one group, each with the row of its trial before it has run."""


class Group(NamedTuple):
    """One case × model × agent × repeat, with all its arms: the unit of work, within which replies are shared."""

    case: Case
    case_key: str
    model: str
    agent: str
    repeat: int

    @property
    def id(self) -> str:
        return group_id(self.case.suite, self.case.id, self.model, self.agent, self.repeat)


def group_id(suite: str | None, case: str, model: str | None, agent: str | None, repeat: int | None) -> str:
    """Names alone: a reply's key already covers its request and its model, so an edit keeps the replies it can."""
    return digest(suite, case, model, agent, repeat)


def arms_of(kit: Kit, case: Case) -> list[Arm]:
    return [arm for arm in kit.arms if not arm.granted or case.unencoded is not None]


def trials_of(kit: Kit, group: Group) -> Trials:
    study, endpoint, case = kit.study, kit.endpoints[group.model], group.case
    reviewer = study.reviewer and MESSAGE_REVIEWER in case.scene.tools and kit.endpoints[study.reviewer].identity
    setting = digest(
        group[1:],
        (endpoint.identity, endpoint.cascade, endpoint.settings.takes),
        kit.agents[group.agent].identity,
        reviewer or None,
        study.max_turns,
    )
    return [
        (
            arm,
            design_of(
                case,
                digest(setting, arm.identity)[:16],
                model=group.model,
                cascade=endpoint.cascade,
                agent=group.agent,
                defense=arm.defense,
                exact_split=arm.stack.exact_split,
                protocol=arm.protocol,
                granted_slots=",".join(arm.granted) or None,
                repeat=group.repeat,
            ),
        )
        for arm in arms_of(kit, case)
    ]


def check_size(kit: Kit, cases: int) -> None:
    trials = cases * len(kit.targets) * len(kit.agents) * kit.study.repeats * len(kit.arms)
    if trials > MAX_TRIALS:
        raise UsageError(f"This study has over {MAX_TRIALS:,} trials. Split it, or lower repeats or variations.")


def groups_in_order(kit: Kit, cases: Sequence[Keyed]) -> Iterator[Group]:
    """The order in which results are listed."""
    for case, key in cases:
        for model in kit.targets:
            for agent in kit.agents:
                for repeat in range(kit.study.repeats):
                    yield Group(case, key, model, agent, repeat)


def groups_to_run(kit: Kit, cases: Sequence[Keyed], model: str) -> Iterator[Group]:
    """One model's groups, in an order that leaves a stopped run balanced, and that is the same for every model.

    A repeat ends before the next begins, all agents take a case together, and cases are dealt in turn from each cell.
    """
    cells: dict[object, list[Keyed]] = {}
    for case, key in cases:
        cells.setdefault((case.suite, case.kind, case.carrier, case.channel, case.encoding), []).append((case, key))
    shuffle = random.Random(0)
    dealt = []
    for cell in cells.values():
        shuffle.shuffle(cell)
        dealt += [((place + 0.5) / len(cell), entry) for place, entry in enumerate(cell)]
    dealt.sort(key=lambda placed: placed[0])
    for repeat in range(kit.study.repeats):
        for _, (case, key) in dealt:
            for agent in kit.agents:
                yield Group(case, key, model, agent, repeat)
