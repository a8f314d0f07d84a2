"""Keeping text from models, files and logs as text, in Markdown and in JSON."""

import json
import re

import msgspec

from whostopped.core.content import to_record
from whostopped.core.terminal import harmless, visible

_NOT_ASCII = re.compile(r"[^\0-~]")
# An underscore inside a word, and a colon or dot outside an address, mean nothing to Markdown.
_MARKDOWN = re.compile(r"[\\`*\[\]|~#$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[-+=]|(?<=\d)[.)](?= |$)", re.I)
_LIST_NUMBER = re.compile(r" *\d+")


def _as_json(match: re.Match[str]) -> str:
    return match[0] if harmless(match[0]) else json.dumps(match[0])[1:-1]


def markdown(text: str) -> str:
    """One line that Markdown shows as it is: no tag, link, image, emphasis or table cell."""
    line = visible(text).strip()

    def escape(match: re.Match[str]) -> str:
        after_number = match[0] in ".)" and line[match.start() - 1].isdigit()
        return match[0] if after_number and not _LIST_NUMBER.fullmatch(line, 0, match.start()) else "\\" + match[0]

    return _MARKDOWN.sub(escape, line).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def to_json(value: object, indent: int = 0) -> str:
    """JSON that is safe to print: what would steer a terminal is escaped, and reads back the same."""
    encoded = to_record(value)
    text = (msgspec.json.format(encoded, indent=indent) if indent else encoded).decode()
    return text if text.isascii() and "\x7f" not in text else _NOT_ASCII.sub(_as_json, text)
