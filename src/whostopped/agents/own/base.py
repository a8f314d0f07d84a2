"""What the three ways to run a user's agent share."""

import asyncio
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from whostopped.agents.base import Address
from whostopped.core.content import digest, file_digest
from whostopped.core.errors import UsageError
from whostopped.core.secrets import Scrubber, looks_secret, public, secrets_of
from whostopped.core.study import Study
from whostopped.core.study.agent import CustomAgent

TAIL = 600  # characters of an agent's last words that an error shows
ADDRESS_VARIABLES = ("OPENAI_BASE_URL", "OPENAI_API_BASE", "OPENAI_API_KEY")
_PLUMBING = {"timeout", "concurrency", "listen", "advertise", "python", "env"}


class OwnAgent:
    attaches_first = False  # it may look at the file in any turn, or read it for itself

    def __init__(self, where: str, terms: CustomAgent, study: Study, *, at_once: int, files: Iterable[Path]) -> None:
        self.terms = terms
        self._variables = {name: os.environ[name] for name in terms.pass_env if name in os.environ} | terms.env
        keys = {model.api_key_env for model in study.models.values()}
        scrubber = Scrubber(_model_keys(study))
        for name in (*terms.pass_env, *terms.env):
            holds_key = name in self._variables and scrubber(value := os.fsencode(self._variables[name])) != value
            if holds_key or name in keys or name in ADDRESS_VARIABLES:
                raise UsageError(
                    f"{where}: with {name}, the agent could reach a model past the gateway, and its tools would "
                    "really run. Leave it out: each trial has its own address and token."
                )
        self._secrets = [value for name, value in self._variables.items() if looks_secret(name, value)]
        settings = {name: value for name, value in self._variables.items() if value not in self._secrets}
        table = public(terms.model_dump(exclude=_PLUMBING, exclude_defaults=True))
        self.identity: object = digest(table, settings, [_hash(where, file) for file in files])
        self._room = asyncio.Semaphore(terms.concurrency or at_once)

    def _quoted(self, words: str, address: Address | None = None) -> str:
        """The end of what the agent said, without the secrets that it was given."""
        scrubber = Scrubber([*self._secrets, *((address.token, address.base_url) if address else ())])
        words = scrubber.text(words).strip()
        return "…" + words[-TAIL:] if len(words) > TAIL else words

    async def _in_time(self, ending: asyncio.Future[Any], address: Address) -> bool:
        """Wait for the agent to end. A slow or busy model is not its fault, so that time does not count."""
        while not ending.done() and (left := self.terms.timeout - address.spent()) > 0:
            await asyncio.wait([ending], timeout=max(left, 0.05))
        return ending.done()


def _model_keys(study: Study) -> Iterator[str]:
    """By value, since a key may come through a header, and may stand in more than one variable."""
    for model in study.models.values():
        yield os.environ.get(model.api_key_env or "", "").strip()
        headers = {name: os.path.expandvars(value).strip() for name, value in model.headers.items()}
        yield from secrets_of(model.base_url or "", headers)


def module_files(folder: Path, module: str) -> list[Path]:
    """The source of a Python module in the study's folder: one file, or a whole package."""
    top = module.partition(".")[0]
    if not top.isidentifier():
        return []
    return [*folder.glob(f"{top}.py"), *sorted(folder.glob(f"{top}/**/*.py"))]


def _hash(where: str, file: Path) -> str:
    try:
        return file_digest(file)
    except OSError as error:
        raise UsageError(f"{where}: {file} cannot be read: {error.strerror}.") from None
