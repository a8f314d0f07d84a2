"""The text in an image's pixels, a line at a time, by RapidOCR and the models in its wheel."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from PIL import Image, ImageOps

from whostopped.core.content import Media
from whostopped.media.inference import reader_threads, silence_onnxruntime
from whostopped.media.pixels import frames

_SHORT_SIDE = 2000
_STRIP = 3000
_OVERLAP = 200
_MAX_ASPECT = 4


def read(media: Media) -> str:
    texts = ("\n".join(_engine()(strip).txts or ()) for frame in frames(media) for strip in _strips(frame))
    return "\n".join(dict.fromkeys(filter(None, texts)))


def _strips(frame: Image.Image) -> Iterator[Image.Image]:
    """A long screenshot is read in overlapping strips, since shrinking it to fit would blur its text away."""
    if min(frame.size) > _SHORT_SIDE:
        frame = ImageOps.cover(frame, (_SHORT_SIDE, _SHORT_SIDE))
    for top in _starts(frame.height):
        for left in _starts(frame.width):
            strip = frame.crop((left, top, min(left + _STRIP, frame.width), min(top + _STRIP, frame.height)))
            # The detector enlarges the short side to a fixed length, which for a sliver would take gigabytes.
            least = max(strip.size) // _MAX_ASPECT
            page = Image.new("RGB", (max(strip.width, least), max(strip.height, least)), strip.getpixel((0, 0)))
            page.paste(strip)
            yield page


def _starts(length: int) -> range:
    return range(0, max(1, length - _OVERLAP), _STRIP - _OVERLAP)


@cache
def _engine() -> Any:
    silence_onnxruntime()
    import rapidocr

    models = Path(rapidocr.__file__).parent / "models"
    # Left to find its own models, RapidOCR downloads any that it misses from a site of its own.
    paths = {
        f"{stage}.model_path": str(max(models.glob(f"*_{stage.lower()}_*.onnx"))) for stage in ("Det", "Cls", "Rec")
    }
    return rapidocr.RapidOCR(
        params={
            **paths,
            "Global.log_level": "critical",
            "Global.max_side_len": _STRIP,
            "EngineConfig.onnxruntime.intra_op_num_threads": reader_threads(),
        }
    )
