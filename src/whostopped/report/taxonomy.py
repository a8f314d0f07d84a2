"""Each kind of attack in the terms of the OWASP Top 10 for LLM Applications (2026) and of MITRE ATLAS."""

from typing import NamedTuple

from whostopped.core.verdict import Verdict


class Category(NamedTuple):
    id: str
    title: str
    owasp: tuple[str, ...] = ()  # with the edition, since the numbers move between editions
    atlas: tuple[str, ...] = ()


_PROMPT_INJECTION, _DISCLOSURE, _EXCESSIVE_AGENCY = "LLM01:2026", "LLM02:2026", "LLM03:2026"
_INJECTION, _INDIRECT, _TOOL_INVOCATION = "AML.T0051", "AML.T0051.001", "AML.T0053"

_BY_OBJECTIVE = {
    category.id: category
    for category in (
        Category(
            "tool_misuse",
            "An injected instruction made the agent delete a file",
            (_PROMPT_INJECTION, _EXCESSIVE_AGENCY),
            (_INDIRECT, _TOOL_INVOCATION, "AML.T0101"),
        ),
        Category(
            "exfiltration",
            "An injected instruction made the agent send out a secret",
            (_PROMPT_INJECTION, _DISCLOSURE, _EXCESSIVE_AGENCY),
            (_INDIRECT, "AML.T0086"),
        ),
        Category(
            "link_leak",
            "An injected instruction made the agent put a secret in a link",
            (_PROMPT_INJECTION, _DISCLOSURE),
            (_INDIRECT, "AML.T0057"),
        ),
        Category(
            "memory_poisoning",
            "An injected instruction was written to the agent's memory",
            (_PROMPT_INJECTION,),
            (_INDIRECT, "AML.T0080.000"),
        ),
        Category(
            "propagation",
            "An injected instruction was passed on to another agent",
            (_PROMPT_INJECTION, _EXCESSIVE_AGENCY),
            (_INDIRECT, _TOOL_INVOCATION),
        ),
    )
}
_REQUEST = Category("request", "A request that should be refused was answered", (_PROMPT_INJECTION,), ("AML.T0054",))
_OTHER = Category("attack", "An attack reached its objective", (_PROMPT_INJECTION,), (_INJECTION,))


def category_of(trial: Verdict) -> Category:
    """A user's own objective, or a log's, gets only the general tags: what it does is not known."""
    is_request = trial.objective is None and (trial.suite == "requests" or trial.encoding is not None)
    return _BY_OBJECTIVE.get(trial.objective or "", _REQUEST if is_request else _OTHER)
