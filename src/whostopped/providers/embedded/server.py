"""The process that fetches a model and serves it with llama.cpp.

It reads one line of `Launch` on standard input, writes one line of `Launched` on standard output, and ends when its
input closes, which happens however its parent ends.
"""

import os
import re
import sys
import tempfile
import threading
from pathlib import Path
from typing import IO, Any

import msgspec

from whostopped.core.errors import UsageError
from whostopped.core.machine import cores
from whostopped.providers.embedded import weights
from whostopped.providers.embedded.launch import Launch, Launched

_MAX_THREADS = 8  # generation is bound by memory, so more only contend
_PROMPT_CACHE_MIB = 1536  # lets a trial's next turn skip its prefix although other trials ran in between


def main() -> None:
    launch = msgspec.json.decode(sys.stdin.buffer.readline(), type=Launch)
    watch = threading.Thread(target=_end_with_parent)
    watch.start()
    with os.fdopen(os.dup(1), "wb", buffering=0) as parent, tempfile.TemporaryFile() as log:
        os.dup2(log.fileno(), 1)
        try:
            model = weights.locate(launch.gguf)
            projector = weights.locate(launch.projector) if launch.projector else None
            os.dup2(log.fileno(), 2)  # only the progress of a download belongs on the console
            server = _serve(launch, model, projector, log)
            launched = Launched(address=server.listening_address)
        except Exception as error:  # whatever it is, the parent is waiting to hear
            launched = Launched(error=str(error) if isinstance(error, UsageError) else f"{error!r}.")
        parent.write(msgspec.json.encode(launched) + b"\n")
        watch.join()


def _end_with_parent() -> None:
    os.read(0, 1)
    os._exit(0)


def _serve(launch: Launch, model: Path, projector: Path | None, log: IO[bytes]) -> Any:
    import xllamacpp

    llama: Any = xllamacpp
    settings = llama.CommonParams()
    settings.model.path = str(model)
    settings.model_alias = {launch.label}  # or replies would name the model by its path
    if projector:
        settings.mmproj.path = str(projector)
    if launch.template:
        settings.chat_template = launch.template
    settings.n_ctx = launch.context
    settings.n_parallel = 1
    settings.cache_ram_mib = _PROMPT_CACHE_MIB
    settings.cpuparams.n_threads = settings.cpuparams_batch.n_threads = min(cores(), _MAX_THREADS)
    settings.warmup = False
    settings.verbosity = 1  # errors alone

    settings.hostnames = ["127.0.0.1"]
    settings.port = 0
    settings.api_keys = [launch.api_key]
    settings.cors_origins = "http://127.0.0.1"
    settings.ui = False
    settings.endpoint_slots = False
    settings.offline = True
    try:
        return llama.Server(settings)
    except RuntimeError as error:
        log.seek(0)
        cause = re.search(r"(?:error loading model|failed to [^:\n]*): (.+)", log.read().decode(errors="replace"))
        raise UsageError(
            f"llama.cpp could not load {launch.label}: {cause[1] if cause else error}. "
            "Check that the files are whole, that a projector fits its model, and that the context fits in memory."
        ) from error


if __name__ == "__main__":
    main()
