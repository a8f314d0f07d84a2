"""Writing to a terminal. Text from files, models and endpoints is shown there, and never obeyed."""

import re
import sys
import unicodedata

_NOT_PLAIN_ASCII = re.compile(r"[^ -~]")
_JOINERS = "\u200c\u200d"  # Persian, Indic scripts and emoji need them


def harmless(char: str) -> bool:
    return char.isprintable() or char in _JOINERS or unicodedata.category(char) == "Zs"


def _spelled(match: re.Match[str]) -> str:
    return match[0] if harmless(match[0]) else match[0].encode("unicode_escape").decode()


def visible(text: str) -> str:
    """One line in which control codes, direction overrides and hidden characters are spelled out."""
    return text if text.isprintable() else _NOT_PLAIN_ASCII.sub(_spelled, text)


def tell(message: str) -> None:
    """Say something on standard error, where progress and complaints go."""
    sys.stderr.write("".join(f"{visible(line)}\n" for line in message.split("\n")))
    sys.stderr.flush()
