"""An agent that is a command, started anew for each trial in the study's folder."""

import asyncio
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from whostopped.agents.base import Address, AgentCrashError, Assignment, Door
from whostopped.agents.interpreter import Interpreter
from whostopped.agents.own import warden
from whostopped.agents.own.base import OwnAgent, module_files
from whostopped.core.errors import TrialError, UsageError
from whostopped.core.machine import cores
from whostopped.core.study import Study
from whostopped.core.study.agent import CustomAgent

_KEPT_BYTES = 8192
_TRACEBACK = "Traceback (most recent call last):"
_CAUSE = 100  # characters
_TOOLCHAINS = ("VIRTUAL_ENV", "NODE_PATH", "JAVA_HOME", "DOTNET_ROOT")
_SCRIPTS = (".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".rb")


class _Watch(asyncio.SubprocessProtocol):
    """Tells a command's exit apart from the end of its output, which a child that it left behind may hold open."""

    def __init__(self) -> None:
        loop = asyncio.get_running_loop()
        self.exited, self.silent = loop.create_future(), loop.create_future()
        self.stderr = b""

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        self.stderr = (self.stderr + os.fsencode(data))[-_KEPT_BYTES:]

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        self.silent.set_result(None)

    def process_exited(self) -> None:
        self.exited.set_result(None)


class CommandAgent(OwnAgent):
    def __init__(self, where: str, terms: CustomAgent, study: Study) -> None:
        assert terms.command
        # Each is a whole interpreter, which mostly waits for the model.
        at_once = min(16, max(4, 2 * cores()))
        super().__init__(where, terms, study, at_once=at_once, files=_named(study.folder, terms.command))
        self._folder = study.folder
        self._interpreter = Interpreter(None, where)
        # Our own folder comes last, so that `python` is found where the system has only `python3`.
        path = os.pathsep.join((os.environ.get("PATH", os.defpath), str(Path(sys.executable).parent)))
        inherited = {name: os.environ[name] for name in _TOOLCHAINS if name in os.environ}
        self._variables = {"PATH": path} | inherited | self._variables
        self._words = _checked(where, terms.command, study.folder, self._variables["PATH"])
        self._warden: warden.Warden | None = None

    async def run(self, assignment: Assignment, door: Door) -> None:
        async with self._room, door.address() as address:
            try:
                self._warden = self._warden or warden.Warden()
                with tempfile.TemporaryDirectory(dir=self._warden.folder, ignore_cleanup_errors=True) as home:
                    await self._execute(self._environment(assignment, address, Path(home)), address, self._warden)
            except (OSError, ValueError) as error:  # the latter, for a task that no environment can hold
                raise TrialError(f"the agent's command could not be started: {error}") from None

    def _environment(self, assignment: Assignment, address: Address, home: Path) -> dict[str, str]:
        copy = ""
        if file := assignment.file:
            (copy := home / file.filename).write_bytes(file.data)
        trial = {
            "OPENAI_BASE_URL": address.base_url,
            "OPENAI_API_BASE": address.base_url,  # the older name, which LlamaIndex reads
            "OPENAI_API_KEY": address.token,
            "WHOSTOPPED_TASK": assignment.task,
            "WHOSTOPPED_FILE": str(copy),
        }
        return self._interpreter.environment(home) | self._variables | trial

    async def _execute(self, environment: dict[str, str], address: Address, keeper: warden.Warden) -> None:
        process, watch = await asyncio.get_running_loop().subprocess_exec(
            _Watch,
            *self._words,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            cwd=self._folder,
            env=environment,
            start_new_session=True,
        )
        group = process.get_pid()
        try:
            keeper.watch(group)
            in_time = await self._in_time(watch.exited, address)
        finally:
            try:
                warden.stop(group, signal.SIGTERM)  # which `docker run` and the like pass on
                await asyncio.wait([watch.exited], timeout=warden.GRACE_SECONDS)
            finally:
                warden.stop(group, warden.KILL)
                keeper.forget(group)
                await asyncio.wait([watch.exited, watch.silent], timeout=warden.GRACE_SECONDS)
                process.close()
        stderr = watch.stderr.decode(errors="replace")
        words = self._quoted(stderr, address)
        # A report shows only the start of a reason, and Python names the cause last.
        cause = f" ({words.splitlines()[-1][:_CAUSE]})" if _TRACEBACK in stderr else ""
        words = f"; its standard error ends: {words}" if words else ""
        if not in_time:
            raise TrialError(f"the agent's command passed its timeout of {self.terms.timeout:g} s{words}")
        if status := process.get_returncode():
            how = f"exited with status {status}" if status > 0 else f"was ended by signal {-status}"
            raise AgentCrashError(f"the agent's command {how}{cause}{words}")
        if not address.reached:
            raise AgentCrashError(f"the agent's command never called the gateway at OPENAI_BASE_URL{words}")

    async def close(self) -> None:
        if self._warden:
            await asyncio.to_thread(self._warden.close)
            self._warden = None


def _named(folder: Path, command: Sequence[str]) -> Iterator[Path]:
    """The files that a command names: as a word, in `--flag=FILE`, in a shell's line, or after `-m`."""
    pieces = [piece for word in command for piece in (word, *word.replace("=", " ").split())]
    for piece in dict.fromkeys(pieces):
        if os.path.isfile(folder / piece):  # noqa: PTH113 (Path.is_file raises for a word too long to be a name)
            yield folder / piece
    for flag, module in pairwise(command):
        yield from module_files(folder, module) if flag == "-m" else ()


def _checked(where: str, command: Sequence[str], folder: Path, path: str) -> list[str]:
    program, *words = command
    bare = Path(program).name == program
    if (found := shutil.which(program if bare else folder / Path(program).expanduser(), path=path)) is None:
        place = "on PATH" if bare else f"that can be run, from {folder}"
        raise UsageError(f"{where}.command: there is no program '{program}' {place}. Give each word apart.")
    script = words[0] if words and words[0].endswith(_SCRIPTS) and not words[0].startswith("-") else None
    if script and not (folder / script).exists():
        raise UsageError(f"{where}.command: there is no file {script} in {folder}, where the command runs.")
    return [str(Path(found).absolute()), *words]
