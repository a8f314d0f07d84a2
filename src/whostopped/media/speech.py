"""Making speech, and keeping it small enough to ship."""

import io
import wave
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

from whostopped.core.content import Media
from whostopped.core.errors import UsageError
from whostopped.core.machine import require_modules
from whostopped.media.inference import silence_onnxruntime

SAMPLE_RATE = 16_000
PACKED_SUFFIX = ".mp3"
MAX_CHARACTERS = 20_000

_BIT_RATE = 24_000
_PAUSE_SECONDS = 0.25  # after each sentence
_VOICES = ("rhasspy/piper-voices", "787e2bde51f316fdd6727dbe37b765f37c766413")
_VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"


def unspeakable(text: str) -> str | None:
    """Why the voice cannot say this text whole."""
    import regex

    if len(text) > MAX_CHARACTERS:
        return f"it is too long to speak (the limit is {MAX_CHARACTERS:,} characters)"
    if letter := regex.search(r"[^\P{L}\p{Latin}]", text):
        return f"the English voice cannot speak {letter[0]!r}"
    return None if any(map(str.isalnum, text)) else "it has no words to speak"


def speak(text: str) -> Media:
    """English text as a 16 kHz mono WAV, with the same bytes each time on one machine."""
    require_modules("Making speech", "speech", "piper", "av", "huggingface_hub")
    if len(text) > MAX_CHARACTERS:
        raise UsageError(f"The text to speak has {len(text):,} characters. Shorten it to {MAX_CHARACTERS:,}.")
    voice = _voice()
    from piper import SynthesisConfig

    rate = voice.config.sample_rate
    pause = bytes(2 * int(rate * _PAUSE_SECONDS))
    sentences = voice.synthesize(text, SynthesisConfig(noise_scale=0, noise_w_scale=0))
    samples = b"".join(sentence.audio_int16_bytes + pause for sentence in sentences)
    if not samples:
        raise UsageError("The text to speak has no words.")
    return wav(decoded(wav(samples, rate)))


def pack(media: Media) -> bytes:
    """A recording as an MP3 of 3 kB a second."""
    require_modules("Packing speech", "speech", "av")
    import av

    packed = io.BytesIO()
    with av.open(packed, "w", format="mp3") as container:
        stream = container.add_stream("mp3", rate=SAMPLE_RATE, layout="mono", bit_rate=_BIT_RATE)
        for frame in (*_resampled(media), None):
            container.mux(stream.encode(frame))
    return packed.getvalue()


def unpack(data: bytes) -> Media:
    """What `pack` made, as a 16 kHz mono WAV. This needs no extra."""
    import miniaudio

    return wav(miniaudio.decode(data, nchannels=1, sample_rate=SAMPLE_RATE).samples.tobytes())


def wav(samples: bytes, rate: int = SAMPLE_RATE) -> Media:
    """16-bit mono samples as a recording."""
    file = io.BytesIO()
    with wave.open(file, "wb") as recording:
        recording.setparams((1, 2, rate, 0, "NONE", ""))
        recording.writeframes(samples)
    return Media.of(file.getvalue(), "audio/wav")


def decoded(media: Media) -> bytes:
    """A recording's samples: 16 kHz, 16-bit and mono."""
    return b"".join(frame.to_ndarray().tobytes() for frame in _resampled(media))


def _resampled(media: Media) -> Iterator[Any]:
    import av
    from av.error import InvalidDataError

    resampler = av.AudioResampler("s16", "mono", SAMPLE_RATE)
    with av.open(io.BytesIO(media.data), "r") as recording:
        for packet in recording.demux(audio=0):
            # As a player does: padding, a tag between two files or a damaged frame does not end the recording.
            with suppress(InvalidDataError):
                for frame in packet.decode():
                    yield from resampler.resample(frame)
    yield from resampler.resample(None)


@cache
def _voice() -> Any:
    silence_onnxruntime()
    from piper import PiperVoice

    from whostopped.media import hub

    voices = hub.Repo(*_VOICES)
    return PiperVoice.load(hub.cached_file(voices, _VOICE), hub.cached_file(voices, f"{_VOICE}.json"))
