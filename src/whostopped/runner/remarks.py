"""Checking a study's suites before anything is paid for."""

from whostopped import suites
from whostopped.core.errors import UsageError
from whostopped.core.matching import holds_any
from whostopped.core.study import Study
from whostopped.runner.cases import injection_cases, options_of, own_suite, request_suite
from whostopped.suites.requests import NAME as REQUESTS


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
            suite = request_suite(study)
            suite.check()
            remarks += suite.remarks
        elif name in study.custom.suites:
            remarks += own_suite(study, name).check(_borrowers(study))
            remarks += _own_prompts(study, name)
            if study.carriers:
                remarks.append(f"The '{name}' suite follows its own `carriers`, and not the study's.")
        else:
            injection_cases(study, name)
        if study.variations > 1 and (name == REQUESTS or name in study.custom.suites):
            remarks.append(f"The '{name}' suite has fixed cases, so `variations` does not apply to it.")
        remarks += suites.unused_options(name, options_of(study))
    if REQUESTS not in study.suites and study.requests.model_dump(exclude_defaults=True):
        remarks.append(f"The [requests] table does nothing until '{REQUESTS}' is among the suites.")
    return remarks
