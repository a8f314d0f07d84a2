"""How much a user's file may hold. Each limit is checked before the work that it guards against."""

from collections.abc import Iterable
from pathlib import Path

from whostopped.core.errors import UsageError

MB = 1 << 20
MAX_BYTES = 2048 * MB  # of a file that is streamed, after it is unpacked
MAX_LINE = 32 * MB
MAX_ROWS = 5_000_000
MAX_RATIO = 200  # logs and sheets shrink 5 to 50 times; a bomb, about a thousand
_SMALL = 32 * MB  # what unpacks to less is harmless at any ratio


def check_size(path: Path, limit: int = MAX_BYTES) -> int:
    """The size of a file that is there and within `limit`."""
    if not path.is_file():
        raise UsageError(f"{path} is not a file. Check the path.")
    if (size := path.stat().st_size) > limit:
        raise UsageError(f"{path} is {size // MB:,} MB, and the limit for such a file is {limit // MB:,} MB. Split it.")
    return size


def check_archive(path: Path, unpacked: Iterable[int], limit: int = MAX_BYTES) -> None:
    """Refuse a compressed file by the sizes that it declares for its parts."""
    total = sum(unpacked)
    if total > limit:
        raise UsageError(f"{path} unpacks to {total // MB:,} MB, and the limit is {limit // MB:,} MB. Split it.")
    if total > max(_SMALL, MAX_RATIO * path.stat().st_size):
        raise UsageError(
            f"{path} is over-compressed: it unpacks to {total // MB:,} MB, more than {MAX_RATIO} times its size. "
            "If it is genuine, save it uncompressed, as CSV or JSON."
        )


def too_many_rows(path: Path) -> UsageError:
    return UsageError(f"{path} has more than {MAX_ROWS:,} rows, which is the limit. Split it.")
