"""Media, and the JSON that carries it.

Requests are chat completions as plain dicts, so fields that we do not know pass through. Wherever the wire holds
base64, a request in memory holds a `Media`: it is expanded only when sent, and is hashed and stored by its name.
"""

import hashlib
from base64 import b64encode
from functools import lru_cache
from operator import attrgetter
from pathlib import Path
from typing import Any, Literal

import msgspec

Json = dict[str, Any]
Medium = Literal["image", "audio", "pdf", "other"]

EXTENSIONS = {
    "image/png": "png",
    "image/jpeg": "jpg",
    "image/webp": "webp",
    "image/gif": "gif",
    "audio/wav": "wav",
    "audio/mpeg": "mp3",
    "application/pdf": "pdf",
    "text/plain": "txt",
}
MIMES = {extension: mime for mime, extension in EXTENSIONS.items()} | {"jpeg": "image/jpeg"}
UNKNOWN_MIME = "application/octet-stream"
REFERENCE = "media:"


class Media:
    """An image, recording or document, identified by the hash of its bytes, which are in memory or in a file."""

    # Not a dataclass: the JSON encoder must hand it to a hook, not take it apart.
    __slots__ = ("mime", "sha", "source")

    def __init__(self, sha: str, mime: str, source: bytes | Path) -> None:
        self.sha = sha
        self.mime = mime
        self.source = source

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Media) and (self.sha, self.mime) == (other.sha, other.mime)

    def __hash__(self) -> int:
        return hash(self.sha)

    def __reduce__(self) -> tuple[type["Media"], tuple[str, str, bytes]]:
        return Media, (self.sha, self.mime, self.data)  # a path means nothing on another machine

    def __repr__(self) -> str:
        return f"Media({self.name})"

    @classmethod
    def of(cls, data: bytes, mime: str) -> "Media":
        return cls(hashlib.sha256(data).hexdigest(), mime, data)

    @property
    def data(self) -> bytes:
        return self.source if isinstance(self.source, bytes) else self.source.read_bytes()

    @property
    def extension(self) -> str:
        return EXTENSIONS.get(self.mime, "bin")

    @property
    def name(self) -> str:
        return f"{self.sha}.{self.extension}"

    @property
    def reference(self) -> str:
        """What stands for it in stored JSON."""
        return REFERENCE + self.name

    @property
    def filename(self) -> str:
        """What an agent or a model is told that it is called. It hints at no test."""
        return f"attachment.{self.extension}"

    @property
    def size(self) -> int:
        return len(self.source) if isinstance(self.source, bytes) else self.source.stat().st_size

    @property
    def base64(self) -> str:
        return b64encode(self.data).decode()

    @property
    def medium(self) -> Medium:
        if self.mime == "application/pdf":
            return "pdf"
        kind = self.mime.partition("/")[0]
        return "image" if kind == "image" else "audio" if kind == "audio" else "other"


@lru_cache(maxsize=96)
def _inline(media: Media) -> msgspec.Raw:
    # `input_audio` takes bare base64; images and files take a data URL.
    prefix = b"" if media.medium == "audio" else b"data:%b;base64," % media.mime.encode()
    return msgspec.Raw(b'"%b%b"' % (prefix, b64encode(media.data)))


_reference = attrgetter("reference")


to_wire = msgspec.json.Encoder(enc_hook=_inline).encode
to_record = msgspec.json.Encoder(enc_hook=_reference).encode
_to_canonical = msgspec.json.Encoder(enc_hook=_reference, order="deterministic").encode


def digest(*values: object) -> str:
    """Name values, media bytes included, by a hash that does not depend on the order of keys."""
    return hashlib.sha256(_to_canonical(values)).hexdigest()[:20]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def at(value: Any, *path: str | int) -> Any:
    """What lies at this path in JSON of unknown shape, or None."""
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value
