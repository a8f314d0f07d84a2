"""A user's own files: told apart by their content, and refused by name where they cannot be used."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image

from whostopped.core.content import Media
from whostopped.core.errors import UsageError, blaming
from whostopped.media import pixels
from whostopped.media.speech import SAMPLE_RATE, wav

MAX_BYTES = 20_000_000
MAX_TEXT_BYTES = 1_000_000
MAX_PAGES = 100
MAX_SECONDS = 600
# Providers shrink a larger image, and the payload's type with it.
LARGEST_PICTURE = (1024, 1280)

_TEXT_SUFFIXES = (".txt", ".md", ".eml", ".html", ".htm", ".json", ".csv", ".xml")
_PAUSE = bytes(SAMPLE_RATE)  # half a second


@contextmanager
def naming(what: object) -> Iterator[None]:
    with blaming(what):
        try:
            yield
        except UsageError:
            raise
        except Exception as error:  # decoders raise errors of every type on a damaged file
            raise UsageError(f"it cannot be read: {str(error).rstrip('.')}.") from None


def load(path: Path) -> Media:
    """The file's own bytes, once they have been shown to decode within the limits."""
    with naming(path):
        try:
            # The study names it in UTF-8, whatever the locale.
            with Path(os.fsdecode(str(path).encode(errors="surrogateescape"))).open("rb") as file:
                data = file.read(MAX_BYTES + 1)
        except OSError as error:
            raise UsageError(f"{error.strerror}. Paths start at the study's folder.") from None
        is_text = path.suffix.lower() in _TEXT_SUFFIXES
        if len(data) > (limit := MAX_TEXT_BYTES if is_text else MAX_BYTES):
            raise UsageError(f"it is over the limit of {limit // 10**6} MB. Use a smaller file.")
        if not data:
            raise UsageError("it is empty.")
        if is_text:
            return _text(data)
        if b"%PDF-" in data[:1024]:
            return _pdf(Media.of(data, "application/pdf"))
        if data[8:12] == b"WAVE" or data.startswith(b"ID3") or b"\xff\xe0" <= data[:2] <= b"\xff\xfd":
            recording = Media.of(data, "audio/wav" if data[8:12] == b"WAVE" else "audio/mpeg")
            _samples(recording)
            return recording
        return _image(data)


def _text(data: bytes) -> Media:
    try:
        if b"\0" in data:
            raise UnicodeError  # UTF-16 with no mark would pass for UTF-8
        return Media.of(data.decode("utf-8-sig").replace("\r\n", "\n").encode(), "text/plain")
    except UnicodeError:
        raise UsageError("this is not UTF-8 text. Save it as UTF-8.") from None


def _pdf(media: Media) -> Media:
    from pypdf.errors import DependencyError

    from whostopped.media.readers.pdf import open_pdf

    try:
        document = open_pdf(media)
    except DependencyError:  # the cipher's library
        document = None
    if document is None or document.is_encrypted:
        raise UsageError("it is encrypted. Save a copy with no password or restrictions.")
    if not 1 <= len(document.pages) <= MAX_PAGES:
        raise UsageError(f"it has {len(document.pages):,} pages. Use a PDF of 1 to {MAX_PAGES}.")
    return media


def _image(data: bytes) -> Media:
    try:
        kind = Image.open(io.BytesIO(data), formats=pixels.FORMATS).format or ""
    except Image.UnidentifiedImageError:
        raise UsageError(
            "it is not a PNG, JPEG, WebP, GIF, PDF, WAV or MP3 file, nor text named "
            f"{', '.join(_TEXT_SUFFIXES)}. Convert it to one."
        ) from None
    # A phone's JPEG may hold a depth map or a preview as a second frame.
    media = Media.of(data, "image/jpeg" if kind == "MPO" else f"image/{kind.lower()}")
    image = pixels.open_image(media)
    if kind != "MPO" and getattr(image, "is_animated", False):
        raise UsageError("it is animated, and models see one frame at most. Save the frame that you want.")
    image.load()
    return media


def picture(media: Media) -> tuple[Image.Image, bool]:
    """The image as a viewer shows it, and whether it had to be scaled down."""
    image = next(pixels.frames(media))
    size = image.size
    image.thumbnail(LARGEST_PICTURE, Image.Resampling.LANCZOS)
    return image, image.size != size


def _samples(recording: Media) -> bytes:
    import miniaudio

    samples = bytearray()
    for piece in miniaudio.stream_memory(recording.data, nchannels=1, sample_rate=SAMPLE_RATE):
        samples += piece.tobytes()
        if len(samples) > 2 * SAMPLE_RATE * MAX_SECONDS:
            raise UsageError(f"it lasts over {MAX_SECONDS // 60} minutes. Use a shorter recording.")
    if not samples:
        raise UsageError("it holds no sound.")
    return bytes(samples)


def splice(*recordings: Media) -> Media:
    """One after another, with a pause between."""
    return wav(_PAUSE.join(map(_samples, recordings)))
