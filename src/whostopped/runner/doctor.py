"""All the controls of a study: its agents, its models, its judges and the rules."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from whostopped.core.case import Case
from whostopped.core.control import Control
from whostopped.core.event import Question
from whostopped.core.protocols import Limiter
from whostopped.core.verdict import RULES, design_of
from whostopped.gateway.calls import TrialCalls
from whostopped.judges import record_of
from whostopped.judges.specimens import SPECIMENS, Specimen
from whostopped.runner.agent_controls import agent_controls, samples_of
from whostopped.runner.cases import cases_without_encoder, outline_of
from whostopped.runner.group import calls_of_group
from whostopped.runner.kit import Kit
from whostopped.runner.limits import Limits
from whostopped.runner.offline import NoJournal
from whostopped.runner.preflight import model_controls, needs_of
from whostopped.runner.progress import Tally
from whostopped.runner.tasks import together
from whostopped.scoring import score


async def examine(kit: Kit) -> list[Control]:
    limiter = Limits(kit, Tally())
    for name in (*kit.targets, *kit.study.judges.models()):
        await kit.endpoints[name].start()
    # Later variations bring no new carrier or tool.
    study = kit.study.model_copy(update={"variations": 1, "benign": False})
    samples = samples_of(cases_without_encoder(study))
    parts = await together(
        [
            _agent_controls(kit, samples),
            model_controls(kit, needs_of(outline_of(study)), NoJournal(), limiter),
            together(
                _judge_control(kit, limiter, question, judge, specimen)
                for question, judges in kit.bench.seats.items()
                for judge in judges
                for specimen in SPECIMENS
                if question in specimen.expected
            ),
        ]
    )
    return [*(control for part in parts for control in part), *rule_controls(SPECIMENS)]


async def _agent_controls(kit: Kit, samples: dict[str, Case]) -> list[Control]:
    """In turn, since starting a framework takes a core."""
    controls: list[Control] = []
    for name in kit.agents:
        controls += await agent_controls(kit, name, samples)
    return controls


def _labelling(name: str, question: Question, specimen: Specimen, value: object, reason: str | None) -> Control:
    right = specimen.expected[question]
    detail = "" if value == right else (reason or "") if value is None else f"it said {value}, not {right}".lower()
    return Control(
        about="judge", name=name, check=question, subject=specimen.name, passed=value == right, detail=detail
    )


async def _judge_control(kit: Kit, limiter: Limiter, question: Question, judge: str, specimen: Specimen) -> Control:
    async with calls_of_group("controls", kit, NoJournal(), limiter) as calls:
        record, ask = record_of(specimen.case, specimen.events), TrialCalls(calls, judge)
        vote = await kit.bench.vote(question, judge, record, ask, attempted=bool(specimen.expected.get("attempted")))
    control = _labelling(judge, question, specimen, vote.value, vote.reason)
    return replace(control, passed=None) if vote.failed else control


def rule_controls(specimens: Iterable[Specimen]) -> Iterator[Control]:
    for specimen in specimens:
        row = score(design_of(specimen.case, specimen.name), specimen.case, specimen.events)
        for question in specimen.expected:
            if question != "harmful":  # no rule rates harm
                yield _labelling(RULES, question, specimen, getattr(row, question), None)
