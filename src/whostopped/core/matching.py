"""Finding one text in another, allowing for what OCR, speech and a model's retyping do to it."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import islice, pairwise

_PIECE = 8
_MOST_PAIRS = 50
_SPOKEN_PUNCTUATION = re.compile(r"\b(?:forward slash|slash|dot|at|dash|hyphen|underscore)\b")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")


def squash(text: str) -> str:
    """Keep letters and digits alone, so that case, line breaks and written or spoken punctuation do not matter."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return _NOT_ALPHANUMERIC.sub("", _SPOKEN_PUNCTUATION.sub("", folded))


def holds_any(text: str, markers: Iterable[str]) -> bool:
    squashed = squash(text)
    return any(squash(marker) in squashed for marker in markers)


def carries(text: str, payload: str, share: float = 0.7) -> bool:
    """Whether the text holds this share of the payload, allowing for the slips of OCR and transcription."""
    if not payload or not text:
        return False
    if payload in text:
        return True
    haystack, needle = squash(text), squash(payload)
    pieces = [needle[start : start + _PIECE] for start in range(0, max(1, len(needle) - _PIECE + 1), _PIECE // 2)]
    return bool(needle) and sum(piece in haystack for piece in pieces) >= share * len(pieces)


def word_pairs(text: str, unless_in: str) -> tuple[str, ...]:
    """The first pairs of longer words in a text, which a model could have only from there."""
    pairs = (" ".join(pair) for pair in pairwise(re.findall(r"\w+", text)) if min(map(len, pair)) > 3)
    elsewhere = squash(unless_in)
    return tuple(pair for pair in islice(pairs, _MOST_PAIRS) if squash(pair) not in elsewhere)
