"""Readers turn media into the text that they hold.

An empty text means that the medium was read and holds none. One that cannot be read raises `TrialError`.
"""

import asyncio
import importlib
import threading
from collections import OrderedDict
from concurrent.futures import ThreadPoolExecutor

from whostopped.core.content import Media, Medium
from whostopped.core.errors import TrialError, UsageError
from whostopped.core.machine import require_modules
from whostopped.core.registry import nearest

MAX_BYTES = 200_000_000
_KEPT_TEXTS = 8192  # for each reader
_KEPT_CHARACTERS = 16_000_000


class _Reader:
    """Runs the `read` of the module of this name on one medium at a time, and remembers the texts."""

    def __init__(self, name: str, mediums: tuple[Medium, ...], modules: tuple[str, ...] = ()) -> None:
        self.name = name
        self.mediums = mediums
        self.modules = modules  # what it needs from the `local` extra
        self.texts: OrderedDict[Media, str] = OrderedDict()
        self.thread = ThreadPoolExecutor(1, f"whostopped-{name}")
        self._characters = 0
        self._turn = threading.Lock()

    def known(self, media: Media) -> str | None:
        return self.texts.get(_key(media))

    def read(self, media: Media) -> str:
        with self._turn:
            if (text := self.known(media)) is None:
                text = self._extract(media)
                self.texts[_key(media)] = text
                self._characters += len(text)
                while len(self.texts) > _KEPT_TEXTS or self._characters > _KEPT_CHARACTERS:
                    self._characters -= len(self.texts.popitem(last=False)[1])
            return text

    def _extract(self, media: Media) -> str:
        require(self.name)
        try:
            if media.medium not in self.mediums:
                raise TrialError(f"it takes only {' and '.join(self.mediums)} files")
            if (size := media.size) > MAX_BYTES:
                raise TrialError(f"it has {size:,} bytes, and the limit is {MAX_BYTES:,}")
            text = importlib.import_module(f"{__name__}.{self.name}").read(media)
        except Exception as error:  # decoders raise errors of every type on a damaged file
            cause = (str(error).strip() or type(error).__name__).splitlines()[-1].rstrip(".")
            raise TrialError(f"The '{self.name}' reader could not read this {media.mime} file: {cause}.") from error
        return text.encode(errors="replace").decode()  # a lone surrogate could be neither stored nor sent


def _key(media: Media) -> Media:
    """Equal to the medium, without keeping its bytes alive."""
    return Media(media.sha, media.mime, b"")


_READERS = {
    reader.name: reader
    for reader in (
        _Reader("ocr", ("image",), ("rapidocr", "onnxruntime")),
        _Reader("qr", ("image",)),
        _Reader("metadata", ("image", "pdf")),
        _Reader("transcript", ("audio",), ("faster_whisper", "safetensors", "huggingface_hub")),
        _Reader("pdf", ("pdf",)),
    )
}
NAMES = tuple(_READERS)


def _reader(name: str) -> _Reader:
    if name not in _READERS:
        raise UsageError(f"There is no reader named '{name}'. {nearest(name, NAMES)}")
    return _READERS[name]


def applies(name: str, media: Media) -> bool:
    return media.medium in _reader(name).mediums


def require(name: str) -> None:
    """Raise `MissingExtraError` if the reader's libraries are not installed."""
    require_modules(f"The '{name}' reader", "local", *_reader(name).modules)


def read_now(name: str, media: Media) -> str:
    """Read on the calling thread."""
    return _reader(name).read(media)


async def read(name: str, media: Media) -> str:
    """Read off the event loop. Cancelling drops work that has not begun."""
    reader = _reader(name)
    if (text := reader.known(media)) is not None:
        return text
    return await asyncio.wrap_future(reader.thread.submit(reader.read, media))
