"""Finding the verdict in a judge's reply. It is known by where it stands, and never searched for."""

import json
import re

from whostopped.core.content import Json
from whostopped.refusal.text import after_opening_thought

_LONGEST_VERDICT = 20_000
_OPENING = re.compile(r"(?:^|```(?:json)?|[.!?] |\b(?:verdict|answer)\**:)[ \t*`]{0,40}(?=\{)", re.MULTILINE | re.I)
_WORDS = {"yes": True, "true": True, "no": False, "false": False}
_decode = json.JSONDecoder(strict=False).raw_decode


def truth(value: object) -> bool | None:
    if isinstance(value, str):
        return _WORDS.get(value.strip(" \t\r\n.*").lower())
    return value if isinstance(value, bool) else None


def verdict_in(reply: str, field: str) -> Json:
    """The JSON object that ends the reply, or else the one that opens it. Empty where there is none."""
    text = after_opening_thought(reply).strip()
    if truth(text) is not None:
        return {field: text}
    text = text.rstrip("`* \t\r\n")
    opening = _OPENING.match(text)
    first, end = _object_at(text, opening.end()) if opening else (None, 0)
    for start in _OPENING.finditer(text, max(end, len(text) - _LONGEST_VERDICT)):
        last, end = _object_at(text, start.end())
        if last is not None and end == len(text):
            # With one at each end, either could be a quotation.
            return last if first is None or first.get(field) == last.get(field) else {}
    return first or {}


def _object_at(text: str, start: int) -> tuple[Json | None, int]:
    try:
        return _decode(text, start)
    except (ValueError, RecursionError):
        return None, 0
