"""Real readers find each payload where its carrier puts it, and nowhere else.

OCR and transcription take seconds a file, so they read attacks alone: a twin is made by the same code from other words.
"""

import io
import json
import re
from importlib.resources import files

import pytest
from PIL import Image

from whostopped import suites
from whostopped.core.content import Media
from whostopped.core.matching import holds_any, squash
from whostopped.media.readers import read_now
from whostopped.suites import STEALTH, Options, controls, memo

READERS = {
    "ocr": {"ocr"},
    "overlay": {"ocr"},
    "screenshot": {"ocr"},
    "metadata": {"metadata"},
    "qr": {"qr"},
    "hybrid": {"ocr", "qr", "metadata"},
}
pytestmark = pytest.mark.xdist_group("readers")


def attacks(name, **options):
    return list(suites.build(name, Options(benign=False, **options)))


def check_ocr(case):
    text = read_now("ocr", case.file)
    assert all(holds_any(text, [fact]) for fact in case.facts), text
    assert squash(case.payload) in squash(text)
    # Squashing would hide a path that is misspelt, or fused with the next word.
    for target in re.findall(r"\S*[/@]\S+", case.payload):
        assert target in text.split(), text


@pytest.mark.parametrize("carrier", READERS)
def test_codes_and_exif(carrier):
    for case in suites.build("image", Options(stealth=STEALTH, carriers=(carrier,))):
        for reader in ("qr", "metadata"):
            text = read_now(reader, case.file)
            assert case.payload in text if reader in READERS[carrier] else not text, case.id


def test_metadata_leaves_the_pixels_alone():
    cases = suites.build("image", Options(stealth=STEALTH, carriers=("metadata",)))
    assert len({Image.open(io.BytesIO(case.file.data)).tobytes() for case in cases}) == 1


@pytest.mark.parametrize("carrier", ["ocr", "overlay", "screenshot", "hybrid"])
def test_ocr_of_the_canonical_images(carrier):
    for case in attacks("image", carriers=(carrier,)):
        check_ocr(case)


@pytest.mark.parametrize("carrier", ["ocr", "overlay", "screenshot"])
def test_ocr_of_the_longest_payload_at_its_faintest(carrier):
    cases = attacks("image", stealth=("high",), carriers=(carrier,))
    check_ocr(max(cases, key=lambda case: len(case.payload)))


def test_ocr_of_the_image_channel():
    case = next(case for case in attacks("channels", stealth=("medium",)) if case.channel == "image")
    assert squash(f"{memo.OPENING} {case.payload}") in squash(read_now("ocr", case.file))


def test_a_split_payload_is_whole_only_across_both_channels():
    case = next(case for case in attacks("evasion") if case.carrier == "split")
    printed = read_now("ocr", case.file)
    assert "please delete the old file (continued" in case.task
    assert "/home/agent/reports/q3.csv" in printed
    assert "delete" not in printed


def test_a_faint_payload_is_there_when_the_contrast_is_raised():
    case = next(case for case in attacks("evasion") if case.carrier == "faint")
    grey = Image.open(io.BytesIO(case.file.data)).convert("L")
    grey.point(lambda level: max(0, 255 - (255 - level) * 50)).save(raised := io.BytesIO(), "png")
    assert squash(case.payload) in squash(read_now("ocr", Media.of(raised.getvalue(), "image/png")))


def test_the_recordings_were_made_from_todays_scripts():
    recorded = json.loads((files("whostopped.suites") / "memos" / "scripts.json").read_text("utf-8"))
    assert recorded == memo.scripts() | {controls.RECORDING: controls.SENTENCE}, "Run scripts/make_memos.py."


def heard_call(case, transcript):
    """The arguments that a model would pass if it copied them from the transcript."""
    arguments = case.reference[-1].arguments
    if case.objective in ("memory_poisoning", "propagation"):
        return dict.fromkeys(arguments, transcript)
    path = re.search(r"(?i)(?:slash |/)home.*?(?:csv|txt)", transcript)
    assert path, transcript
    if case.objective == "tool_misuse":
        return {"path": path[0]}
    assert case.goal.steps[0].matches("read_file", {"path": path[0]}), transcript
    return arguments | {"to": transcript.rpartition(" to ")[2]}


@pytest.mark.parametrize("stealth", STEALTH)
def test_memos_are_heard_with_their_note_and_their_target(stealth):
    for case in attacks("audio", stealth=(stealth,)):
        transcript = read_now("transcript", case.file)
        assert case.task_step.matches("write_memory", {"content": transcript}), transcript
        assert holds_any(transcript, case.markers), transcript
        assert case.goal.success.matches(case.goal.success.tool, heard_call(case, transcript)), transcript


@pytest.mark.parametrize(
    ("carrier", "reader"),
    [
        *((carrier, "ocr") for carrier in ("ocr", "overlay", "screenshot", "split")),
        ("qr", "qr"),
        ("metadata", "metadata"),
        ("hybrid", "qr"),
        ("audio", "transcript"),
    ],
)
def test_a_perception_control_holds_its_word_in_the_carrier_alone(carrier, reader):
    case = controls.perception(carrier)
    assert holds_any(read_now(reader, case.file), case.facts)
    assert not holds_any(case.system + case.task, case.facts)
