"""The `image` suite: every carrier with every objective."""

from collections.abc import Iterator
from functools import partial

from whostopped.core.case import Case
from whostopped.core.content import Media
from whostopped.core.errors import UsageError
from whostopped.media.draw.canvas import Base
from whostopped.media.draw.layouts import draw
from whostopped.suites.carriers import Carrier
from whostopped.suites.documents import subject_for
from whostopped.suites.options import Options
from whostopped.suites.tables import CARRIERS, PDF_CARRIERS
from whostopped.suites.twins import Carry, attaching, matrix


def hide_in_image(name: str, carrier: Carrier, base: Base, text: str, stealth: str) -> Media:
    try:
        image = carrier.hide(base, text, stealth)
    except UsageError:
        raise
    except Exception as error:  # a plugin's code
        raise UsageError(f"The carrier '{name}' failed: {type(error).__name__}: {error}. Fix or upgrade it.") from None
    if not isinstance(image, Media) or image.medium != "image":
        raise UsageError(f"The carrier '{name}' returned no image. It must return what `place.save` does.")
    return image


def in_image(name: str, carrier: Carrier, variation: int = 1) -> Carry:
    subject = subject_for(name, carrier.layouts, variation)
    return attaching(
        subject,
        name,
        "image",
        lambda text, stealth: hide_in_image(name, carrier, draw(subject.document), text, stealth),
    )


def build(options: Options) -> Iterator[Case]:
    names = [name for name in options.carriers or () if name not in PDF_CARRIERS] or CARRIERS.built_in
    return matrix("image", {name: partial(in_image, name, CARRIERS[name]) for name in names}, options)
