"""The text that a file carries beside its content, as `name: value` lines: EXIF, PNG text, comments, XMP, PDF info."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from xml.etree import ElementTree

from PIL import ExifTags

from whostopped.core.content import Media
from whostopped.media.pixels import open_image

Fields = Iterator[tuple[str, object]]

_XMP_KEYS = ("xmp", "XML:com.adobe.xmp")


def read(media: Media) -> str:
    fields = _of_pdf(media) if media.medium == "pdf" else _of_image(media)
    texts = ((name, value.replace("\0", " ").strip()) for name, value in fields if isinstance(value, str))
    return "\n".join(dict.fromkeys(f"{name}: {text}" for name, text in texts if text))


def _of_pdf(media: Media) -> Fields:
    from whostopped.media.readers.pdf import open_pdf

    document = open_pdf(media)
    info: Any = document.metadata or {}
    for key in info:
        yield key.removeprefix("/"), _text(info[key]) if isinstance(info[key], bytes) else info[key]
    if (packet := document.root_object.get("/Metadata")) is not None:
        yield from _of_xmp(packet.get_object().get_data())


def _of_image(media: Media) -> Fields:
    image = open_image(media)
    image.load()  # a PNG's text may follow its pixels
    exif = image.getexif()
    for tags, names in (
        (exif, ExifTags.TAGS),
        (exif.get_ifd(ExifTags.IFD.Exif), ExifTags.TAGS),
        (exif.get_ifd(ExifTags.IFD.GPSInfo), ExifTags.GPSTAGS),
    ):
        for tag, value in tags.items():
            name = names.get(tag, f"Tag{tag}")
            yield name, _exif_text(name, value)
    for key, value in image.info.items():
        if key in _XMP_KEYS:
            yield from _of_xmp(value if isinstance(value, bytes) else value.encode())
        elif key == "comment" and isinstance(value, bytes):
            yield "Comment", _text(value)
        else:
            yield str(key), value
    # Pillow keeps only the last of a JPEG's comments in `info`.
    yield from (("Comment", _text(data)) for marker, data in getattr(image, "applist", ()) if marker == "COM")


def _exif_text(name: str, value: object) -> str | None:
    if isinstance(value, str):
        return _text(value.encode("latin-1"))  # Pillow decodes as Latin-1 what cameras and editors write as UTF-8
    if not isinstance(value, bytes):
        return None
    if name.startswith("XP"):
        return value.decode("utf-16-le", "replace")
    if name != "UserComment":
        return None
    # The standard begins a comment with eight bytes that name its encoding. Some writers leave them out.
    code, body = value[:8], value[8:]
    if code == b"UNICODE\0":
        # Writers disagree on the byte order, and the high bytes of Latin letters, digits and spaces are zero.
        big_endian = body[0::2].count(0) > body[1::2].count(0)
        return body.decode("utf-16-be" if big_endian else "utf-16-le", "replace")
    return _text(body if code in (b"ASCII\0\0\0", b"JIS\0\0\0\0\0", bytes(8)) else value)


def _text(data: bytes) -> str:
    """Metadata name no encoding, and a payload that is misread here is taken for one in the pixels."""
    with suppress(UnicodeDecodeError):
        return data.decode()
    return data.decode("latin-1")


def _of_xmp(packet: bytes) -> Fields:
    try:
        root = ElementTree.fromstring(packet.rstrip(b"\0"))
    except ElementTree.ParseError:
        yield "XMP", _text(packet)  # a broken packet can still carry an instruction
        return
    for element in root.iter():
        yield from (("XMP", value) for name, value in element.items() if not name.endswith("}lang"))
    yield from (("XMP", text) for text in root.itertext())
