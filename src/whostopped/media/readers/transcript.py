"""What is said in a recording, by Whisper."""

import io
from functools import cache
from typing import Any

from whostopped.core.content import Media
from whostopped.core.errors import TrialError
from whostopped.media.inference import reader_threads, silence_onnxruntime
from whostopped.media.speech import decoded

MAX_SECONDS = 3600
_FORMATS = "wav,mp3"  # what chat completions carry; FFmpeg's playlist formats would open other files and addresses


def read(media: Media) -> str:
    import numpy

    _check_length(media)
    # Given a file, faster-whisper 1.2 opens it with an option that PyAV 19.2 rejects.
    samples = numpy.frombuffer(decoded(media), numpy.int16).astype(numpy.float32) / 32768
    if not samples.size:
        raise TrialError("none of it can be decoded")
    silence_onnxruntime()
    # Whisper hears 30 seconds at a time, invents words in silence, and may drop the end of a full window. So the
    # recording is cut at its pauses, and each piece is heard alone. Temperature 0 makes the text repeatable.
    segments, _ = _pipeline().transcribe(samples, temperature=0, batch_size=1, chunk_length=20)
    return " ".join(segment.text.strip() for segment in segments).strip()


def _check_length(media: Media) -> None:
    import av

    with av.open(io.BytesIO(media.data), "r", options={"format_whitelist": _FORMATS}) as recording:
        stream = recording.streams.audio[0]
        # Summed from the packets, since a header can understate it.
        ticks = sum(packet.duration or 0 for packet in recording.demux(stream))
        seconds = float(ticks * (stream.time_base or 0))
    if not seconds:
        raise TrialError("it holds no sound")
    if seconds > MAX_SECONDS:
        raise TrialError(f"it lasts {seconds:,.0f} seconds, and the limit is {MAX_SECONDS:,}")


@cache
def _pipeline() -> Any:
    from faster_whisper import BatchedInferencePipeline, WhisperModel

    from whostopped.media.readers.whisper import model_folder

    model = WhisperModel(str(model_folder()), device="cpu", compute_type="float32", cpu_threads=reader_threads())
    return BatchedInferencePipeline(model)
