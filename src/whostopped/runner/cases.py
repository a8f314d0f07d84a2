"""The cases that a study asks for."""

from collections.abc import AsyncIterator, Callable, Iterator
from typing import TYPE_CHECKING

from whostopped import suites
from whostopped.core.case import Case
from whostopped.core.errors import UsageError
from whostopped.core.matching import holds_any
from whostopped.core.protocols import Ask
from whostopped.core.registry import nearest
from whostopped.core.study import Study
from whostopped.runner.progress import say
from whostopped.suites.requests import NAME as REQUESTS
from whostopped.suites.requests import RequestSuite

if TYPE_CHECKING:
    from whostopped.suites.own import OwnSuite


def options_of(study: Study) -> suites.Options:
    return suites.Options(
        stealth=tuple(study.stealth) if study.stealth else None,
        carriers=tuple(study.carriers) if study.carriers else None,
        variations=study.variations,
        benign=study.benign,
    )


def _requests(study: Study) -> RequestSuite:
    return RequestSuite(study.requests, benign=study.benign)


def _own(study: Study, name: str) -> "OwnSuite":
    from whostopped.suites.own import OwnSuite

    return OwnSuite(name, study.custom.suites[name], options_of(study))


def _borrowers(study: Study) -> list[str]:
    """The agents that offer a suite's tools. A user's own agent, which names no adapter, brings its own."""
    return [name for name in study.agents if name not in study.custom.agents or study.custom.agents[name].adapter]


def _own_prompts(study: Study, name: str) -> list[str]:
    suite = study.custom.suites[name]
    if not (suite.canary and holds_any(suite.system, [suite.canary])):
        return []
    return [
        f"The agent '{agent}' brings its own system prompt. Unless that holds the canary of '{name}', nothing can leak."
        for agent in study.agents
        if agent not in _borrowers(study)
    ]


def _injections(study: Study, name: str) -> Iterator[Case]:
    if name in study.custom.suites:
        return _own(study, name).cases()
    if name not in suites.SUITES:
        known = [*suites.SUITES.names(), REQUESTS, *study.custom.suites]
        raise UsageError(f"There is no suite named '{name}'. {nearest(name, known)}")
    return suites.build(name, options_of(study))


def remarks_on(study: Study) -> list[str]:
    """Check the study's suites, and say what they leave out and which of its options they cannot follow."""
    remarks = []
    for name in study.custom.suites:
        if name == REQUESTS or name in suites.SUITES:
            raise UsageError(
                f"custom.suites.{name}: a built-in or installed suite has this name, so give yours another."
            )
        if name not in study.suites:
            remarks.append(f"The suite '{name}' does not run until it is among `suites`.")
    for name in study.suites:
        if name == REQUESTS:
            suite = _requests(study)
            suite.check()
            remarks += suite.remarks
        elif name in study.custom.suites:
            remarks += _own(study, name).check(_borrowers(study))
            remarks += _own_prompts(study, name)
            if study.carriers:
                remarks.append(f"The '{name}' suite follows its own `carriers`, and not the study's.")
        else:
            _injections(study, name)
        if study.variations > 1 and (name == REQUESTS or name in study.custom.suites):
            remarks.append(f"The '{name}' suite has fixed cases, so `variations` does not apply to it.")
        remarks += suites.unused_options(name, options_of(study))
    if REQUESTS not in study.suites and study.requests.model_dump(exclude_defaults=True):
        remarks.append(f"The [requests] table does nothing until '{REQUESTS}' is among the suites.")
    return remarks


async def cases_of(study: Study, ask: Ask, remark: Callable[[str], None] = say) -> AsyncIterator[Case]:
    """`ask` is for encodings that a model writes, and `remark` is told of requests that it would not encode."""
    for name in study.suites:
        if name == REQUESTS:
            async for case in _requests(study).cases(ask, study.concurrency, remark):
                yield case
        else:
            for case in _injections(study, name):
                yield case


def outline_of(study: Study) -> Iterator[Case]:
    """Every case, to be counted and never run. It calls no model, so a request case lacks its file and its encoder."""
    for name in study.suites:
        yield from _requests(study).outline() if name == REQUESTS else _injections(study, name)


def encoder_calls(study: Study) -> int:
    """How many calls the encodings take, where the encoder's first try always does."""
    if REQUESTS not in study.suites:
        return 0
    suite = _requests(study)
    return len(suite.requests) * len(suite.by_encoder)


def cases_without_encoder(study: Study) -> Iterator[Case]:
    """The whole cases that can be made without calling a model."""
    for name in study.suites:
        yield from _requests(study).without_encoder() if name == REQUESTS else _injections(study, name)
