"""What this machine has: its processors, and the libraries that only an extra installs."""

import os
from importlib.util import find_spec

from whostopped.core.errors import MissingExtraError


def require_modules(need: str, extra: str, *modules: str) -> None:
    """Raise `MissingExtraError` unless all are installed. Imports none of them."""
    if not all(map(find_spec, modules)):
        raise MissingExtraError(need, extra)


def cores() -> int:
    """How many processors this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
