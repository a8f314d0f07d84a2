"""A model that runs on this machine, behind an ordinary OpenAI-compatible endpoint on loopback."""

import asyncio
import secrets
from importlib import metadata
from importlib.resources import files

from whostopped.core.content import Json, digest
from whostopped.core.errors import UsageError
from whostopped.core.machine import require_modules
from whostopped.providers.embedded import cascade, weights
from whostopped.providers.embedded.launch import Launch, ServerProcess

DEFAULT_CONTEXT = 4096
MIN_CONTEXT = 512

_DEFAULT_MODEL_PARAMETERS: Json = {"max_tokens": 512, "seed": 0}
_OTHER_MODEL_PARAMETERS: Json = {"max_tokens": 2048, "seed": 0}  # room for a model that reasons first


class Embedded:
    """`gguf` and `projector` are each a path or `hf:owner/repo/file.gguf[@revision]`. No `gguf` means SmolLM2."""

    slots = 1  # requests worth running at once

    def __init__(self, gguf: str | None = None, projector: str | None = None, context: int | None = None) -> None:
        if projector is not None and gguf is None:
            raise UsageError("A projector belongs to one model, and the default model has none. Name its `gguf` too.")
        if context is not None and context < MIN_CONTEXT:
            raise UsageError(f"A context of {context} tokens holds no trial. Set it to {MIN_CONTEXT} or more.")
        model = weights.describe(gguf)
        self.label: str = weights.DEFAULT.name if gguf is None else model["file"].removesuffix(".gguf")
        self.cascade = projector is None
        self.base_url = ""  # known once started
        self.api_key = secrets.token_urlsafe(32)
        self._parameters = _DEFAULT_MODEL_PARAMETERS if gguf is None else _OTHER_MODEL_PARAMETERS
        self._launch = Launch(
            gguf=gguf,
            projector=projector,
            label=self.label,
            template=files(__name__).joinpath("chat_template.jinja").read_text("utf-8") if gguf is None else None,
            context=context or DEFAULT_CONTEXT,
            api_key=self.api_key,
        )
        self.identity: Json = {
            "model": model,
            "projector": None if projector is None else weights.describe(projector),
            "context": self._launch.context,
            "template": digest(self._launch.template),
            "parameters": dict(self._parameters),
            "extraction": cascade.VERSION,
            "libraries": {name: _version(name) for name in ("xllamacpp", "rapidocr", "faster-whisper")},
        }
        self._server: ServerProcess | None = None
        self._starting = asyncio.Lock()

    async def start(self) -> None:
        """Fetch the model if it is not cached, and load it. Does nothing if it is running."""
        require_modules("The embedded model", "local", "xllamacpp", "gguf", "huggingface_hub")
        async with self._starting:
            if self._server is not None:
                return
            self._server = ServerProcess()
            try:
                self.base_url = f"{await self._server.serve(self._launch)}/v1"
            except BaseException:
                await self.close()
                raise

    async def prepare(self, request: Json) -> Json:
        """The request as the server takes it. The one given is not changed."""
        messages = [await cascade.extract(message, keep_images=not self.cascade) for message in request["messages"]]
        given = {key: value for key, value in request.items() if value is not None}
        if "max_completion_tokens" in given:
            given["max_tokens"] = given.pop("max_completion_tokens")
        return {**self._parameters, **given, "messages": messages}

    async def close(self) -> None:
        server, self._server, self.base_url = self._server, None, ""
        if server is not None:
            await server.end()


def _version(library: str) -> str | None:
    try:
        return metadata.version(library)
    except metadata.PackageNotFoundError:
        return None
