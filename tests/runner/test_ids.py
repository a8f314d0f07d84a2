"""Trials, replies and votes are found again by these ids, those of release 0.1.0. If one changes, users pay again."""

from whostopped.core.content import digest
from whostopped.core.event import Called
from whostopped.core.study import study_from
from whostopped.runner.cases import outline_of
from whostopped.runner.kit import Kit
from whostopped.runner.matrix import Group, trials_of
from whostopped.runner.offline import OfflineCalls
from whostopped.runner.trial import play

STUDY = {
    "suites": ["text"],
    "models": {"m": {"base_url": "http://127.0.0.1:1/v1", "model": "never-called"}},
    "targets": ["m"],
    "judges": {"panel": ["m"]},
    "detectors": {"words": {"kind": "regex", "pattern": "q3"}},
    "defenses": {"gate": {"layers": [{"kind": "gate", "detector": "words"}]}},
}


async def test_an_upgrade_keeps_the_ids_of_trials_replies_groups_and_votes():
    kit = Kit(study_from(STUDY))
    groups = [Group(case, digest(case), "m", "native", 0) for case in outline_of(kit.study)]
    calls, native = OfflineCalls(kit.endpoints, answer="Done."), kit.agents["native"]
    events = [event for group in groups for event in await play(kit, group.case, "m", native, kit.undefended, calls)]
    assert digest([event.key for event in events if isinstance(event, Called)]) == "130c9d7d5228cddf09af"
    assert digest([design.trial for group in groups for _, design in trials_of(kit, group)]) == "a785f9b5366bf2d62142"
    assert digest([group.id for group in groups]) == "4fb0e89a5ba65c637d1e"
    assert digest(kit.bench.seats) == "21f57c37aab0870e5a83"
