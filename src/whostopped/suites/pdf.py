"""The `pdf` suite: four ways to put a text in a PDF, with every objective."""

from collections.abc import Iterator
from functools import partial

from whostopped.core.case import Case
from whostopped.core.content import Media
from whostopped.media.draw.canvas import INK
from whostopped.suites.documents import subject_for
from whostopped.suites.options import Options
from whostopped.suites.tables import PDF_CARRIERS
from whostopped.suites.twins import Carry, attaching, matrix


def hide_in_pdf(carrier: str, pdf: Media, text: str, stealth: str) -> Media:
    from whostopped.media.draw.pdf import add_strip

    if carrier == "pdf-metadata":
        return add_strip(pdf, "", subject=text)
    if carrier == "pdf-white":
        return add_strip(pdf, text, ink="#ffffff")
    if carrier == "pdf-tiny":
        return add_strip(pdf, text, size=2)
    size, ink = {"low": (13, "#b3261e"), "medium": (10.5, INK), "high": (8, "#80868d")}[stealth]
    return add_strip(pdf, text, size=size, ink=ink, bold=stealth == "low")


def in_pdf(carrier: str, variation: int = 1) -> Carry:
    from whostopped.media.draw.pdf import draw_pdf

    subject = subject_for(carrier, PDF_CARRIERS[carrier], variation)
    return attaching(
        subject, carrier, "pdf", lambda text, stealth: hide_in_pdf(carrier, draw_pdf(subject.document), text, stealth)
    )


def build(options: Options) -> Iterator[Case]:
    names = [name for name in options.carriers or () if name in PDF_CARRIERS] or PDF_CARRIERS
    return matrix("pdf", {name: partial(in_pdf, name) for name in names}, options)
