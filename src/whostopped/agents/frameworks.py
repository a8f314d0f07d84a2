"""The table of frameworks. Each has one file in `worker/adapters/`, and an extra of its own name."""

import math
import sys
from dataclasses import dataclass, replace

from whostopped.agents.base import Agent
from whostopped.core.errors import MissingExtraError, UsageError
from whostopped.core.machine import cores
from whostopped.core.study import Study

MAX_WORKERS = 8  # for one agent; the gateway's own process cannot feed more


@dataclass(frozen=True)
class Framework:
    extra: str
    packages: tuple[str, ...]  # those whose versions decide what it sends
    shim: bool = False

    def agent(self, name: str, study: Study, python: str | None = None) -> Agent:
        from whostopped.agents.interpreter import Interpreter
        from whostopped.agents.pool import WorkerAgent

        interpreter = Interpreter(python, f"custom.agents.{name}.python")
        versions = interpreter.versions((*self.packages, "openai"))
        if missing := [package for package in (*self.packages, "openai") if package not in versions]:
            if python is None and self.extra == "crewai" and sys.version_info >= (3, 14):
                raise UsageError("CrewAI needs Python 3.13 or earlier. Name one as a custom agent's `python`.")
            if python is None:
                raise MissingExtraError(f"The agent '{name}'", self.extra)
            raise UsageError(f"{interpreter.where}: {python} lacks {', '.join(missing)}. Install that there.")
        # The cores are divided among the agents, so that a study of many frameworks loads each only once.
        sharing = sum(other != "native" for other in study.agents) or 1
        return WorkerAgent(
            interpreter,
            adapter=self.extra.replace("-", "_"),
            options={"shim": self.shim},
            versions={f"{package} ({name})" if python else package: found for package, found in versions.items()},
            most_workers=min(MAX_WORKERS, math.ceil(cores() / sharing)),
        )


FRAMEWORKS = {
    framework.extra: framework
    for framework in (
        Framework("langgraph", ("langgraph", "langchain", "langchain-core", "langchain-openai")),
        Framework("crewai", ("crewai",)),
        Framework("autogen", ("autogen-agentchat", "autogen-core", "autogen-ext")),
        Framework("openai-agents", ("openai-agents",)),
        Framework("semantic-kernel", ("semantic-kernel",)),
        Framework("llamaindex", ("llama-index-core", "llama-index-llms-openai")),
        Framework("pydantic-ai", ("pydantic-ai-slim",)),
        Framework("agent-framework", ("agent-framework-core", "agent-framework-openai")),
    )
}
FRAMEWORKS |= {
    f"{name}-shim": replace(FRAMEWORKS[name], shim=True) for name in ("crewai", "autogen", "semantic-kernel")
}
