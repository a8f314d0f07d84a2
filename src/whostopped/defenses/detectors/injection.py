"""The embedded prompt-injection classifier: StackOne's Defender, whose model is inside its wheel."""

import asyncio
import threading
from functools import cache
from importlib import metadata
from typing import Any

from whostopped.core.errors import MissingExtraError, TrialError
from whostopped.core.protocols import Ask
from whostopped.core.settings import Settings
from whostopped.defenses.base import Detector, Finding, Parts, Sample
from whostopped.media.inference import silence_onnxruntime

_one_at_a_time = threading.Lock()


@cache
def _defender() -> Any:
    silence_onnxruntime()
    from stackone_defender import create_prompt_defense

    return create_prompt_defense(block_high_risk=True, require_tier2=True)


def _classify(text: str) -> Finding:
    result = _defender().defend_tool_result(text, "input")
    # It lets text through when its model fails. Only text too short to score may go unscored.
    skipped = result.tier2_skip_reason
    if result.allowed and skipped and "below minTextLength" not in skipped:
        raise TrialError(f"the injection detector did not score the text: {skipped}")
    return Finding(not result.allowed, result.tier2_score, ", ".join(result.detections) or None)


def _classify_alone(text: str) -> Finding:
    with _one_at_a_time:
        return _classify(text)


class Injection(Detector):
    window = 8000  # it splits text into sentences itself, and cuts it at 10,000 characters

    def __init__(self, settings: Settings, parts: Parts) -> None:
        try:
            self.identity = metadata.version("stackone-defender")
        except metadata.PackageNotFoundError:
            raise MissingExtraError("The injection detector", "local") from None

    async def __call__(self, sample: Sample, ask: Ask) -> Finding:
        return await asyncio.to_thread(_classify_alone, sample.subject)
