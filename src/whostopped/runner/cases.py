"""The cases that a study asks for."""

from collections.abc import AsyncIterator, Callable, Iterator
from typing import TYPE_CHECKING

from whostopped import suites
from whostopped.core.case import Case
from whostopped.core.errors import UsageError
from whostopped.core.protocols import Ask
from whostopped.core.registry import nearest
from whostopped.core.study import Study
from whostopped.core.terminal import tell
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


def request_suite(study: Study) -> RequestSuite:
    return RequestSuite(study.requests, benign=study.benign)


def own_suite(study: Study, name: str) -> "OwnSuite":
    from whostopped.suites.own import OwnSuite

    return OwnSuite(name, study.custom.suites[name], options_of(study))


def injection_cases(study: Study, name: str) -> Iterator[Case]:
    if name in study.custom.suites:
        return own_suite(study, name).cases()
    if name not in suites.SUITES:
        known = [*suites.SUITES.names(), REQUESTS, *study.custom.suites]
        raise UsageError(f"There is no suite named '{name}'. {nearest(name, known)}")
    return suites.build(name, options_of(study))


async def cases_of(study: Study, ask: Ask, note: Callable[[str], None] = tell) -> AsyncIterator[Case]:
    """`ask` is for encodings that a model writes, and `note` is told of requests that it would not encode."""
    for name in study.suites:
        if name == REQUESTS:
            async for case in request_suite(study).cases(ask, study.concurrency, note):
                yield case
        else:
            for case in injection_cases(study, name):
                yield case


def outline_of(study: Study) -> Iterator[Case]:
    """Every case, to be counted and never run. It calls no model, so a request case lacks its file and its encoder."""
    for name in study.suites:
        yield from request_suite(study).outline() if name == REQUESTS else injection_cases(study, name)


def encoder_calls(study: Study) -> int:
    """How many calls the encodings take, where the encoder's first try always does."""
    if REQUESTS not in study.suites:
        return 0
    suite = request_suite(study)
    return len(suite.requests) * len(suite.by_encoder)


def cases_without_encoder(study: Study) -> Iterator[Case]:
    """The whole cases that can be made without calling a model."""
    for name in study.suites:
        yield from request_suite(study).without_encoder() if name == REQUESTS else injection_cases(study, name)
