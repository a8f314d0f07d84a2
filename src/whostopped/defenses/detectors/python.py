"""Your own guard, as a Python callable. It runs in this process, with your rights."""

import asyncio
import importlib
import inspect
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

from pydantic import Field, ValidationInfo, field_validator

from whostopped.core.content import digest, file_digest
from whostopped.core.errors import TrialError
from whostopped.core.protocols import Ask
from whostopped.core.settings import Settings, beside_study
from whostopped.defenses.base import Detector, Finding, Parts, Sample
from whostopped.defenses.detectors.decision import finding_of


class PythonSettings(Settings):
    function: str = Field(exclude=True, description="FILE.py:NAME, beside the study, or MODULE:NAME.")
    threshold: float | None = Field(default=None, description="Where it returns a score, the least that fires.")
    takes: list[Literal["image", "audio"]] = Field(default=[], description="These are passed as `media`.")
    context: bool = Field(default=False, description="With an answer, pass the request as `context`.")
    window: int | None = Field(default=None, ge=100)
    timeout: float = Field(default=60, gt=0, exclude=True)

    @field_validator("function")
    @classmethod
    def _beside_study(cls, function: str, info: ValidationInfo) -> str:
        place, _, name = function.rpartition(":")
        if not place or not name.isidentifier():
            raise ValueError("write FILE.py:NAME or MODULE:NAME")
        return f"{beside_study(place, info)}:{name}" if place.endswith(".py") else function


class Python(Detector):
    settings_type = PythonSettings

    def __init__(self, settings: PythonSettings, parts: Parts) -> None:
        self._settings = settings
        self._one_at_a_time = asyncio.Lock()
        self.window, self.takes, self.takes_context = settings.window, settings.takes, settings.context
        place, _, name = settings.function.rpartition(":")
        try:
            module = _load(Path(place)) if place.endswith(".py") else importlib.import_module(place)
            self._function = getattr(module, name)
        except (Exception, SystemExit) as error:  # the user's module can raise anything
            raise ValueError(f"{settings.function} cannot be loaded: {type(error).__name__}: {error}") from None
        if not callable(self._function):
            raise ValueError(f"{settings.function} cannot be called.")
        files = (getattr(holder, "__file__", None) for holder in (module, inspect.getmodule(self._function)))
        self.identity = name, [file_digest(Path(file)) for file in files if file]

    async def __call__(self, sample: Sample, ask: Ask) -> Finding:
        keywords: dict[str, object] = {"media": list(sample.media)} if self.takes else {}
        if self.takes_context:
            keywords["context"] = None if sample.answer is None else sample.text
        try:
            async with self._one_at_a_time, asyncio.timeout(self._settings.timeout):
                value = await _in_thread(partial(self._function, sample.subject, **keywords))
                value = await value if inspect.isawaitable(value) else value
        except TimeoutError:
            raise TrialError(f"it gave no result within {self._settings.timeout:g} s") from None
        except (Exception, SystemExit) as error:
            raise TrialError(f"it raised {type(error).__name__}: {error}") from None
        # NumPy's and PyTorch's scalars are neither `bool` nor `float`.
        return finding_of(value.item() if getattr(value, "shape", None) == () else value, self._settings.threshold)


def _load(file: Path) -> ModuleType:
    """As `python FILE` would, so that it can import its neighbours. Cached bytecode could hide a recent edit."""
    code = compile(file.read_bytes(), file, "exec")
    if str(file.parent) not in sys.path:
        sys.path.append(str(file.parent))
    module = ModuleType(f"whostopped_detector_{digest(str(file))}")
    module.__file__ = str(file)
    sys.modules[module.__name__] = module
    exec(code, module.__dict__)
    return module


def _in_thread(call: Callable[[], Any]) -> asyncio.Future[Any]:
    """A daemon thread, since a pool's would keep the process alive for as long as the callable hangs."""
    result: Future[Any] = Future()
    result.set_running_or_notify_cancel()

    def work() -> None:
        try:
            result.set_result(call())
        except (Exception, SystemExit) as error:
            result.set_exception(RuntimeError(repr(error)) if isinstance(error, StopIteration | SystemExit) else error)

    threading.Thread(target=work, daemon=True).start()
    return asyncio.wrap_future(result)
