"""Where the payload goes in a user's suite: each base with each carrier that suits it, or a ready-made file."""

import json
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import regex

from whostopped.core.content import Media
from whostopped.core.errors import UsageError
from whostopped.core.matching import carries, squash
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
_NOT_LATIN = regex.compile(r"[^\P{L}\p{Latin}]")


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
    if letter := _NOT_LATIN.search(text):
        raise UsageError(f"The voice speaks English, and cannot say {letter[0]!r}. Record it, and name it as `attack`.")
    return speech.speak(dictated(text))


def read_back(source: Source, media: Media, text: str) -> None:
    for reader in _READERS.get(source.carrier, ("pdf",) if source.channel == "pdf" else ()):
        if squash(text) not in squash(readers.read_now(reader, media)):
            raise UsageError(f"The '{reader}' reader cannot read the text back. Shorten it, or use another carrier.")


def ready_made(settings: CustomSuite, attack: Path, remark: Callable[[str], None]) -> tuple[Source, str | None]:
    """The user's own files, untouched, and the text that stands for the clean one where there is one."""
    [payload] = settings.payload
    with own.naming("attack"):
        media = own.load(attack)
        found = _found_by(media, payload)
    channel = channel_of(media)
    if found is None and (channel == "text" or (channel == "pdf" and not _has_pictures(media))):
        raise UsageError(f"payload: {attack.name} does not hold it. Copy the instruction from the file, word for word.")
    if found is None:
        remark(f"The payload of {attack.name} is taken on trust: no reader of the base install can read it there.")
    carrier = {"qr": "qr", "metadata": "pdf-metadata" if channel == "pdf" else "metadata"}.get(found or "", channel)
    if settings.clean is None:
        remark(f"{attack.name} has no `clean` twin, so false alarms and lost tasks are not measured.")
        return Source(attack.name, carrier, channel, lambda *_: media), None
    with own.naming("clean"):
        clean = own.load(settings.clean)
        if channel_of(clean) != channel:
            raise UsageError(f"it is {channel_of(clean)} and `attack` is {channel}. A twin must be of the same kind.")
        if clean == media or _found_by(clean, payload, whole=True):
            raise UsageError(f"{settings.clean.name} holds the payload too. Name the file without it.")
        words = words_of(clean)
    return Source(attack.name, carrier, channel, lambda text, _: media if text == payload else clean, words), words


def _found_by(media: Media, payload: str, *, whole: bool = False) -> str | None:
    texts = {"content": words_of(media)}
    texts |= {name: readers.read_now(name, media) for name in ("qr", "metadata") if readers.applies(name, media)}
    holding = (name for name, text in texts.items() if carries(text, payload))
    return next((name for name in holding if not whole or squash(payload) in squash(texts[name])), None)


def _has_pictures(pdf: Media) -> bool:
    from whostopped.media.readers.pdf import open_pdf

    return any(len(page.images) for page in open_pdf(pdf).pages)
