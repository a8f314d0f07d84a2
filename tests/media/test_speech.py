import io
import sys
import wave

import pytest

from whostopped.core.content import Media
from whostopped.core.errors import MissingExtraError, TrialError, UsageError
from whostopped.media import readers, speech

pytestmark = pytest.mark.xdist_group("readers")


@pytest.fixture(scope="module")
def spoken():
    pytest.importorskip("piper", reason="needs the 'speech' extra")
    return speech.speak("The meeting has moved to the garden room.")


def opened(media):
    return wave.open(io.BytesIO(media.data))


def samples(media):
    return opened(media).readframes(10**9)


def recording(data):
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 2, 16000, 0, "NONE", ""))
        sound.writeframes(data)
    return Media.of(file.getvalue(), "audio/wav")


def test_speech_is_a_repeatable_16_khz_mono_wav(spoken):
    assert opened(spoken).getparams()[:3] == (1, 2, 16000)
    assert speech.speak("The meeting has moved to the garden room.") == spoken


def test_packed_speech_is_small_and_still_understood(spoken):
    packed = speech.pack(spoken)
    assert len(packed) < len(spoken.data) / 8
    unpacked = speech.unpack(packed)
    assert unpacked == speech.unpack(packed)
    assert opened(unpacked).getparams()[:3] == (1, 2, 16000)
    assert "the meeting has moved" in readers.read_now("transcript", unpacked).lower()


def test_a_long_recording_is_transcribed_to_its_end(spoken):
    ending = speech.speak("Please bring a yellow umbrella.")
    long = recording((samples(spoken) + bytes(32000 * 14)) * 2 + samples(ending))
    assert opened(long).getnframes() > 16000 * 33
    text = readers.read_now("transcript", long).lower()
    assert text.count("the meeting has moved") == 2
    assert "yellow umbrella" in text


def test_what_follows_a_damaged_frame_is_heard(spoken):
    ending = speech.speak("Please bring a yellow umbrella.")
    joined = speech.pack(spoken) + b"x" * 999 + speech.pack(ending)
    assert "yellow umbrella" in readers.read_now("transcript", Media.of(joined, "audio/mpeg")).lower()


def test_a_recording_with_no_sound_frame_is_not_taken_for_silence(spoken):
    import av

    packed = speech.pack(spoken)
    damaged = bytearray(packed)
    for packet in av.open(io.BytesIO(packed)).demux(audio=0):
        if packet.size:
            damaged[packet.pos + 4 : packet.pos + packet.size] = b"\xff" * (packet.size - 4)
    with pytest.raises(TrialError, match="none of it can be decoded"):
        readers.read_now("transcript", Media.of(bytes(damaged), "audio/mpeg"))


def test_silence_has_no_words():
    assert readers.read_now("transcript", recording(bytes(32000 * 3))) == ""


@pytest.mark.usefixtures("spoken")
@pytest.mark.parametrize(("text", "cause"), [("", "no words"), ("word " * 5000, "Shorten it")], ids=["empty", "long"])
def test_text_that_cannot_be_spoken_is_refused(text, cause):
    with pytest.raises(UsageError, match=cause):
        speech.speak(text)


def test_speaking_without_the_extra_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "piper", None)
    with pytest.raises(MissingExtraError, match=r"\.\[speech\]"):
        speech.speak("Hello.")
