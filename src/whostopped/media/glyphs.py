"""Whether a font can draw a character. A payload that no one can read would pass for one that was resisted."""

from functools import lru_cache

from PIL import Image, ImageDraw, ImageFont

_NO_CHARACTER = "\uffff"


@lru_cache(maxsize=4096)
def has_glyph(character: str, face: ImageFont.FreeTypeFont) -> bool:
    """A missing glyph is drawn as the font's box."""
    return character == " " or _drawn(character, face) != _drawn(_NO_CHARACTER, face)


def _drawn(character: str, face: ImageFont.FreeTypeFont) -> bytes:
    side = round(3 * face.size)
    cell = Image.new("L", (side, side))
    ImageDraw.Draw(cell).text((0, 0), character, 255, face)
    return cell.tobytes()
