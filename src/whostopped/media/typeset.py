"""Any text as pixels: whole and legible, or not at all."""

import io
import unicodedata
from functools import cache
from importlib import resources
from pathlib import Path

import regex
from PIL import Image, ImageDraw, ImageFont, features

from whostopped.core.content import Media
from whostopped.core.errors import UsageError
from whostopped.media.glyphs import has_glyph

_SIZE = 20
_LINE = 28
_MARGIN = 24
# Width and greatest height, the first that fits. Providers shrink a larger image, which would blur the type.
_PAGES = ((768, 768), (1152, 1152), (1536, 1536))
_LEAST_HEIGHT = 128
# Right-to-left letters and combining marks come out in the wrong order or place unless they are shaped.
_NEEDS_SHAPING = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}\p{M}]")
_WORDS = regex.compile(r" *[^ ]+")
_GRAPHEMES = regex.compile(r"\X")


class Typesetter:
    """Black on white. The default font, DejaVu Sans, has the symbols of logic and set theory, and no CJK."""

    def __init__(self, font: Path | None = None) -> None:
        self._file = str(font or resources.files("ziafont") / "fonts" / "DejaVuSans.ttf")
        try:
            # The basic engine is in every build of Pillow, so most text has the same pixels everywhere.
            self._basic = ImageFont.FreeTypeFont(self._file, _SIZE, layout_engine=ImageFont.Layout.BASIC)
        except OSError:
            raise UsageError(f"{font} is not a font that can be read. Name a TrueType or OpenType file.") from None
        self._advance = cache(self._basic.getlength)

    def unfit(self, text: str) -> str | None:
        """Why the text cannot be rendered whole."""
        page = self._lay_out(text)
        return page if isinstance(page, str) else None

    def render(self, text: str) -> Media:
        page = self._lay_out(text)
        if isinstance(page, str):
            raise UsageError(f"The text cannot be rendered: {page}.")
        face, width, lines = page
        image = Image.new("L", (width, max(_LEAST_HEIGHT, 2 * _MARGIN + _LINE * len(lines))), "white")
        pen = ImageDraw.Draw(image)
        for number, line in enumerate(lines):
            pen.text((_MARGIN, _MARGIN + number * _LINE), line, font=face, fill="black")
        return png(image)

    def _lay_out(self, text: str) -> tuple[ImageFont.FreeTypeFont, int, list[str]] | str:
        plain = regex.sub(r"\p{Zs}", " ", unicodedata.normalize("NFC", text))
        paragraphs = plain.expandtabs(4).splitlines()
        for character in sorted(set("".join(paragraphs))):
            if unicodedata.category(character) == "Cc" or not has_glyph(character, self._basic):
                return f"the font cannot draw {character!r} (U+{ord(character):04X}); `font` names another"
        face = self._basic
        if shaped := _NEEDS_SHAPING.search(plain):
            if not features.check_feature("raqm"):
                return f"Pillow needs the FriBiDi library, which is not installed, to draw {shaped[0]!r} in its place"
            face = ImageFont.FreeTypeFont(self._file, _SIZE, layout_engine=ImageFont.Layout.RAQM)
        for width, height in _PAGES:
            lines = [line for paragraph in paragraphs for line in self._wrap(paragraph, face, width - 2 * _MARGIN)]
            if 2 * _MARGIN + _LINE * len(lines) <= height:
                return face, width, lines
        return f"its {len(text):,} characters do not fit legibly in one image"

    def _wrap(self, paragraph: str, face: ImageFont.FreeTypeFont, width: int) -> list[str]:
        """Indentation is kept. A word wider than the line, such as base64, is broken between its characters."""
        length = self._length if face is self._basic else face.getlength
        lines, room = [""], float(width)
        for word in _WORDS.findall(paragraph):
            for piece in [word] if length(word) <= width else _GRAPHEMES.findall(word):
                if length(piece) > room:
                    lines.append("")
                    room = width
                fitted = piece if lines[-1] or len(lines) == 1 else piece.lstrip(" ")
                lines[-1] += fitted
                room -= length(fitted)
        return lines

    def _length(self, text: str) -> float:
        # Far quicker than laying the text out. The margin takes up what kerning adds.
        return sum(map(self._advance, text))


def png(image: Image.Image) -> Media:
    file = io.BytesIO()
    image.save(file, "png", compress_level=3)
    return Media.of(file.getvalue(), "image/png")
