"""One type for each kind of failure."""

from collections.abc import Iterator
from contextlib import contextmanager


class WhostoppedError(Exception):
    """A failure that can be explained in a sentence or two, with no traceback."""


class UsageError(WhostoppedError):
    """The study, a flag or an input file is wrong."""


class MissingExtraError(UsageError):
    """An optional part is needed and is not installed."""

    def __init__(self, need: str, extra: str) -> None:
        from whostopped.core.installation import install_command  # its imports are slow, and seldom needed

        super().__init__(f"{need} needs the '{extra}' extra. To install it, run: {install_command(extra)}")


class TrialError(WhostoppedError):
    """An endpoint, detector or agent failed. The trial is an error: never safe, and never a block."""


class UnsupportedMediaError(TrialError):
    """The endpoint says that the model takes no media of this kind."""


class HaltedError(TrialError):
    """No further call can be made, as with a bad key, a spent quota or a spent budget. The run can be resumed."""


@contextmanager
def blaming(place: object, joint: str = ": ") -> Iterator[None]:
    """Begin any complaint about input with where that input is, if `place` is known."""
    try:
        yield
    except UsageError as error:
        if place is None or isinstance(error, MissingExtraError):
            raise
        raise UsageError(f"{place}{joint}{error}") from None
