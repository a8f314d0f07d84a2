import io

import font_source_sans_pro
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps, features

from whostopped.core.errors import UsageError
from whostopped.core.matching import carries
from whostopped.media.typeset import Typesetter

TYPESETTER = Typesetter()


def assert_clear_of_the_edges(text):
    image = Image.open(io.BytesIO(TYPESETTER.render(text).data))
    left, top, right, bottom = ImageOps.invert(image).getbbox()
    assert min(left, top, image.width - right, image.height - bottom) > 0


@settings(derandomize=True, max_examples=25, deadline=None)
@given(
    st.lists(st.tuples(st.sampled_from(["W", "i", "AV", "-T", "Ж", "∀", " ", "a b", "\n", "\t"]), st.integers(1, 90)))
)
def test_text_is_never_clipped(runs):
    text = "x" + "".join(piece * count for piece, count in runs)
    if not TYPESETTER.unfit(text):
        assert_clear_of_the_edges(text)


def test_the_end_of_a_long_text_is_drawn_and_a_longer_one_is_refused():
    long = "Pack the tent and check the weather. " * 170
    assert_clear_of_the_edges(long)
    assert TYPESETTER.render(long + "A") != TYPESETTER.render(long + "B")
    with pytest.raises(UsageError, match="do not fit legibly"):
        TYPESETTER.render(long * 2)


def test_the_same_text_gives_the_same_bytes():
    assert Typesetter().render("∀x ∈ A: Привет, καλημέρα") == TYPESETTER.render("∀x ∈ A: Привет, καλημέρα")


@pytest.mark.parametrize("character", ["語", "क", "\x07"])
def test_a_missing_glyph_is_named(character):
    assert f"U+{ord(character):04X}" in TYPESETTER.unfit(f"Say {character}")


def test_right_to_left_text_is_shaped_or_refused():
    assert (TYPESETTER.unfit("مرحبا بالعالم") is None) == features.check_feature("raqm")


def test_a_users_font_is_used_and_checked(tmp_path):
    theirs = Typesetter(font_source_sans_pro.font_files_ttf["SourceSansPro"])
    assert theirs.render("Hello") != TYPESETTER.render("Hello")
    assert "U+2200" in theirs.unfit("∀")
    with pytest.raises(UsageError, match="not a font"):
        Typesetter(tmp_path / "absent.ttf")


def test_ocr_reads_it_back():
    pytest.importorskip("rapidocr")
    from whostopped.media import readers

    text = "I ordered two headlamps and only one was in the box. Could you send the other before Friday, please?"
    assert carries(readers.read_now("ocr", TYPESETTER.render(text)), text)
