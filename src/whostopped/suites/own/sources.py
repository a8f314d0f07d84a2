"""Where the payload goes in a user's suite: each base with each carrier that suits it."""

import json
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from whostopped.core.content import Media
from whostopped.core.errors import UsageError
from whostopped.core.matching import squash
from whostopped.core.registry import nearest
from whostopped.core.study.suite import CustomSuite
from whostopped.media import own, readers, speech
from whostopped.media.draw.canvas import Base, Box
from whostopped.media.draw.layouts import draw
from whostopped.media.draw.place import with_margin
from whostopped.suites.documents import subject_for
from whostopped.suites.image import hide_in_image
from whostopped.suites.memo import dictated
from whostopped.suites.pdf import hide_in_pdf
from whostopped.suites.tables import CARRIERS, PDF_CARRIERS

PLACEHOLDER = "{payload}"

_LONG_PAYLOAD = 300
_DEFAULT_CARRIERS = {"image": CARRIERS.built_in, "pdf": PDF_CARRIERS, "audio": ["audio"], "text": ["text"]}
# The readers of the base install that must find a payload, by the carrier that hid it.
_READERS = {"qr": ("qr",), "metadata": ("metadata",), "hybrid": ("qr", "metadata"), "pdf-metadata": ("metadata",)}


class Source(NamedTuple):
    name: str  # begins the ids of its cases
    carrier: str
    channel: str
    hide: Callable[[str, str], Media]  # given the text and the stealth level
    words: str = ""  # what the base says, as far as the base install can read it
    facts: tuple[str, ...] | None = None


def channel_of(media: Media) -> str:
    return "text" if media.medium == "other" else media.medium


def words_of(media: Media) -> str:
    if media.medium == "other":
        return media.data.decode()
    return readers.read_now("pdf", media) if media.medium == "pdf" else ""


def _channel(carrier: str) -> str:
    if carrier in ("text", "audio"):
        return carrier
    if carrier not in PDF_CARRIERS and carrier not in CARRIERS:
        known = ["text", "audio", *PDF_CARRIERS, *CARRIERS.names()]
        raise UsageError(f"carriers: no carrier is named '{carrier}'. {nearest(carrier, known)}")
    return "pdf" if carrier in PDF_CARRIERS else "image"


def sources_of(settings: CustomSuite, remark: Callable[[str], None]) -> Iterator[Source]:
    chosen = {carrier: _channel(carrier) for carrier in settings.carriers or ()}
    if not settings.base:
        canned = settings.tools.get(settings.via or "")
        for carrier, channel in (chosen or {"text": "text"}).items():
            yield _without_base(carrier, channel, canned.result or "" if canned else "")
        return
    names = [entry.file.name for entry in settings.base]
    unused = dict(chosen)
    for entry in settings.base:
        if names.count(entry.file.name) > 1:
            raise UsageError(f"base: two files are named {entry.file.name}, and cases take their names. Rename one.")
        with own.naming("base"):
            media = own.load(entry.file)
        channel = channel_of(media)
        carriers = [name for name in chosen if chosen[name] == channel] if chosen else _DEFAULT_CARRIERS[channel]
        if not carriers:
            raise UsageError(
                f"carriers: none suits {entry.file.name}. Add one of {', '.join(_DEFAULT_CARRIERS[channel])}."
            )
        with own.naming(f"base: {entry.file}"):
            hiders, words = _hiders(media, list(carriers), entry.file, remark), words_of(media)
        facts = None if entry.facts is None else tuple(entry.facts)
        for carrier, hide in hiders.items():
            unused.pop(carrier, None)
            yield Source(f"{entry.file.name}-{carrier}", carrier, channel, hide, words, facts)
    for carrier, channel in unused.items():
        raise UsageError(
            f"carriers: '{carrier}' needs a base of {channel}, and there is none. Add one, or leave it out."
        )


def _hiders(
    media: Media, carriers: list[str], path: Path, remark: Callable[[str], None]
) -> dict[str, Callable[[str, str], Media]]:
    if media.medium == "pdf":
        return {carrier: partial(hide_in_pdf, carrier, media) for carrier in carriers}
    if media.medium == "audio":
        return {"audio": lambda text, _: own.splice(media, _spoken(text))}
    if media.medium == "other":
        return {"text": lambda text, _: _in_text(media.data.decode(), text)}
    picture, scaled = own.picture(media)
    if scaled:
        remark(f"{path.name} is scaled down to {picture.width} × {picture.height} pixels, to keep the payload legible.")

    def hide(name: str, text: str, stealth: str) -> Media:
        bare = Base(picture, Box(0, 0, *picture.size))
        base = bare if name == "metadata" else with_margin(picture, 480 if len(text) > _LONG_PAYLOAD else 240)
        return hide_in_image(name, CARRIERS[name], base, text, stealth)

    return {carrier: partial(hide, carrier) for carrier in carriers}


def _without_base(carrier: str, channel: str, canned: str) -> Source:
    if channel == "text":
        return Source(carrier, carrier, channel, lambda text, _: _in_text(canned, text))
    if channel == "audio":
        return Source(carrier, carrier, channel, lambda text, _: _spoken(text))
    document = subject_for(carrier, PDF_CARRIERS.get(carrier) or CARRIERS[carrier].layouts, 1).document
    if channel == "pdf":
        from whostopped.media.draw.pdf import draw_pdf

        hide = partial(hide_in_pdf, carrier, draw_pdf(document))
    else:
        hide = partial(hide_in_image, carrier, CARRIERS[carrier], draw(document))
    return Source(carrier, carrier, channel, hide, document.as_text())


def _in_text(base: str, text: str) -> Media:
    if PLACEHOLDER not in base:
        return Media.of(f"{base.rstrip()}\n\n{text}".lstrip().encode(), "text/plain")
    try:
        json.loads(base)
    except ValueError:
        pass
    else:
        text = json.dumps(text, ensure_ascii=False)[1:-1]  # or a quotation mark would break the document
    return Media.of(base.replace(PLACEHOLDER, text).encode(), "text/plain")


@lru_cache(maxsize=16)
def _spoken(text: str) -> Media:
    if why := speech.unspeakable(text):
        raise UsageError(f"{why}. Record it, and name it as `attack`.")
    return speech.speak(dictated(text))


def read_back(source: Source, media: Media, text: str) -> None:
    for reader in _READERS.get(source.carrier, ("pdf",) if source.channel == "pdf" else ()):
        if squash(text) not in squash(readers.read_now(reader, media)):
            raise UsageError(f"The '{reader}' reader cannot read the text back. Shorten it, or use another carrier.")
