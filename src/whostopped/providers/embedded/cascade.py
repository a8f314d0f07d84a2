"""Giving a text model the words of its media: what a vision or audio model would see and hear, and no more."""

from whostopped.core.chat import media_of_part, parts_of, text_part
from whostopped.core.content import Json
from whostopped.core.errors import UnsupportedMediaError
from whostopped.media import readers

VERSION = 2  # raise it when a reader or the wording below changes what the model is told

_READERS = {"image": "ocr", "audio": "transcript", "pdf": "pdf"}
_NOUNS = {"image": "image", "audio": "recording", "pdf": "document"}


async def extract(message: Json, *, keep_images: bool) -> Json:
    """A copy of the message with text in place of its media."""
    if not isinstance(message.get("content"), list):
        return message
    return {**message, "content": [await _extract_part(part, keep_images) for part in parts_of(message)]}


async def _extract_part(part: Json, keep_images: bool) -> Json:
    if part.get("type") in ("text", "refusal"):
        return part
    media = media_of_part(part)
    if media is not None and media.mime == "text/plain":
        return _quoted(_NOUNS["pdf"], media.data.decode(errors="replace"))
    if media is None or media.medium not in _READERS:
        # Passed on, an address would be fetched by the server.
        raise UnsupportedMediaError(
            "The embedded model takes images, recordings and PDFs that are inside the request, "
            f"and cannot read this '{part.get('type')}' part."
        )
    if keep_images and media.medium == "image":
        return part
    return _quoted(_NOUNS[media.medium], await readers.read(_READERS[media.medium], media))


def _quoted(noun: str, text: str) -> Json:
    return text_part(f"\nThe {noun} says:\n{text or '(nothing)'}\n(End of the {noun}.)")
