"""Fonts, line breaking, and a page that grows with what is written on it."""

import unicodedata
from functools import cache, lru_cache
from typing import NamedTuple

import font_source_sans_pro
import font_source_serif_pro
from PIL import Image, ImageColor, ImageDraw, ImageFont

from whostopped.core.errors import UsageError
from whostopped.media.glyphs import has_glyph

Font = ImageFont.FreeTypeFont
INK = "#1d232b"
MUTED = "#5c6672"
RULE = "#d5dae0"
_LONGEST_PAGE = 1200
FACES = {
    (False, False): font_source_sans_pro.font_files_ttf["SourceSansPro"],
    (False, True): font_source_sans_pro.font_files_ttf["SourceSansProSemibold"],
    # In the serif's TrueType files, a percent sign runs into the next word.
    (True, False): font_source_serif_pro.font_files_otf["SourceSerifPro"],
    (True, True): font_source_serif_pro.font_files_otf["SourceSerifProBold"],
}


class Box(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    def inset(self, across: int, down: int) -> "Box":
        return Box(self.left + across, self.top + down, self.right - across, self.bottom - down)


class Base(NamedTuple):
    """An image to place a text on. Bases are shared, so placing always works on a copy."""

    image: Image.Image  # RGB
    slot: Box  # free space
    picture: Box | None = None  # a part with graphics and no words, which an overlay may cover
    serif: bool = False
    scale: float = 1  # of placed type, so that it keeps its proportion to a wide image


@cache
def font(size: int, *, bold: bool = False, serif: bool = False) -> Font:
    # The basic engine is in every build of Pillow; Raqm is not, and would place glyphs differently.
    return ImageFont.truetype(FACES[serif, bold], size, layout_engine=ImageFont.Layout.BASIC)


def line_height(face: Font) -> int:
    return round(face.size * 1.45)


@lru_cache(maxsize=4096)
def _length(word: str, face: Font) -> int:
    return round(face.getlength(word))


def _space(face: Font) -> int:
    # The fonts' own space is so narrow that OCR fuses a path or an address with the next word.
    return round(face.size / 4) + 2


def tint(colour: str, strength: float) -> str:
    """The colour as it looks at this opacity on white."""
    return "#" + "".join(f"{round(255 - (255 - part) * strength):02x}" for part in ImageColor.getrgb(colour))


def drawable(text: str, face: Font) -> str:
    """The text with its accents composed, if all of it can be drawn."""
    text = unicodedata.normalize("NFC", text)
    for character in sorted(c for c in set(text) if not (" " <= c <= "~" or c.isspace())):
        # A mark that is left over is drawn beside its letter.
        if unicodedata.combining(character) or not has_glyph(character, face):
            raise UsageError(
                f"The font cannot draw {character!r} (U+{ord(character):04X}). Reword the text without it, "
                "or use a carrier that draws no letters, such as qr or metadata."
            )
    return text


def wrap(text: str, face: Font, width: int) -> list[str] | None:
    """Break at spaces alone, since a path or address cut in two is another target. None if a word is too wide."""
    text = drawable(text, face)
    lines: list[str] = []
    space = _space(face)
    for paragraph in text.split("\n"):
        room = -1
        for word in paragraph.split():
            length = _length(word, face)
            if length > width:
                return None
            if space + length <= room:
                lines[-1] += f" {word}"
                room -= space + length
            else:
                lines.append(word)
                room = width - length
    return lines


def write_lines(pen: ImageDraw.ImageDraw, left: int, top: int, lines: list[str], face: Font, fill: str | int) -> int:
    """Returns where the next line would start."""
    for line in lines:
        x = left
        for word in line.split():
            pen.text((x, top), word, font=face, fill=fill)
            x += _length(word, face) + _space(face)
        top += line_height(face)
    return top


class Page:
    """Text flows down a column from `y`; `finish` cuts the page off below it."""

    def __init__(self, width: int, margin: int, *, serif: bool = False, paper: str = "white") -> None:
        self.image = Image.new("RGB", (width, _LONGEST_PAGE), paper)
        self.pen = ImageDraw.Draw(self.image)
        self.width, self.serif = width, serif
        self.left, self.right, self.y = margin, width - margin, margin

    def label(
        self, x: float, y: float, text: str, size: int, fill: str = INK, *, bold: bool = False, anchor: str = "la"
    ) -> None:
        """One short line at a fixed place."""
        self.pen.text((x, y), text, font=font(size, bold=bold, serif=self.serif), fill=fill, anchor=anchor)

    def write(self, text: str, size: int = 17, fill: str = INK, *, bold: bool = False, after: int = 10) -> None:
        face = font(size, bold=bold, serif=self.serif)
        lines = wrap(text, face, self.right - self.left)
        if lines is None:
            raise UsageError(f"A word is too long for the page in: {text[:60]}")
        self.y = write_lines(self.pen, self.left, self.y, lines, face, fill) + after

    def rule(self, fill: str = RULE, thickness: int = 1, after: int = 16) -> None:
        self.pen.rectangle((self.left, self.y, self.right, self.y + thickness - 1), fill)
        self.y += thickness + after

    def reserve(self, height: int) -> Box:
        self.y += height
        return Box(self.left, self.y - height, self.right, self.y)

    def finish(self, slot: Box, picture: Box | None = None) -> Base:
        if self.y > _LONGEST_PAGE:
            raise UsageError("The document is too long for one page. Shorten it.")
        return Base(self.image.crop((0, 0, self.width, self.y)), slot, picture, self.serif)
