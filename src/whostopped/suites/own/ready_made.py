"""A user's file that already holds the payload, and its clean twin."""

from collections.abc import Callable
from pathlib import Path

from whostopped.core.content import Media
from whostopped.core.errors import UsageError
from whostopped.core.matching import carries, squash
from whostopped.core.study.suite import CustomSuite
from whostopped.media import own, readers
from whostopped.suites.own.sources import Source, channel_of, words_of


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
