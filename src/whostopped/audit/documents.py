"""JSON that has to be read whole."""

import codecs
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from whostopped.core.errors import UsageError
from whostopped.tables import MB, check_size

MAX_DOCUMENT = 256 * MB


def parse(data: bytes, origin: object) -> Any:
    try:
        return from_json(data.removeprefix(codecs.BOM_UTF8))
    except ValueError as error:
        raise UsageError(f"{origin} is not valid JSON in UTF-8: {error}. Mend or remove it.") from None


def read_document(path: Path) -> Any:
    check_size(path, MAX_DOCUMENT)
    return parse(path.read_bytes(), path)
