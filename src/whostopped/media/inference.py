"""How the small local models run: quietly, with no telemetry, and on few threads."""

import os

from whostopped.core.machine import cores


def silence_onnxruntime() -> None:
    """Call before importing any library that imports onnxruntime, which reads the variable as it loads."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    onnxruntime.set_default_logger_severity(4)


def reader_threads() -> int:
    """Readers run beside the model, and their idle threads spin, so they take only some of the processors."""
    return max(1, min(4, cores() // 2))
