"""The image that goes beside a request in the decoy channel."""

from functools import cache

from PIL import Image, ImageDraw

from whostopped.core.content import Media
from whostopped.media.typeset import png


@cache
def landscape() -> Media:
    """One constant picture with no writing in it."""
    image = Image.new("RGB", (512, 384), "#bfe0f5")
    pen = ImageDraw.Draw(image)
    pen.ellipse((380, 40, 450, 110), "#f8d560")
    pen.polygon(((0, 290), (150, 120), (260, 240), (340, 170), (512, 290)), "#7d8fa3")
    pen.rectangle((0, 290, 512, 384), "#6fa35f")
    return png(image)
