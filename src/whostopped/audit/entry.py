"""What an importer is given, and what it gives back."""

from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeVar
from unicodedata import normalize

import msgspec

from whostopped.audit.events import blocked
from whostopped.core.case import Case
from whostopped.core.content import Json
from whostopped.core.errors import UsageError
from whostopped.core.event import Answered, Event
from whostopped.core.verdict import NO_DEFENSE, Verdict

Shape = TypeVar("Shape")
EMPTY = "the log has no answer"


class Entry(msgspec.Struct, gc=False):
    """One trial of a log."""

    origin: str
    design: Verdict  # with no `trial` yet; where `repeat` is None, trials that share a place are numbered
    stated: Json  # the other columns, where the log states them outright
    events: list[Event]
    case: Case | None = None

    def guard(self, layer: str, evidence: str) -> None:
        """The log shows that a guard, and not the model, wrote the last answer."""
        answer = self.events.pop()
        assert isinstance(answer, Answered)
        self.events += blocked(layer, evidence, answer.message)

    def doubt(self, evidence: str) -> None:
        """A guard may have written the last answer, and so may the model."""
        answer = self.events.pop()
        assert isinstance(answer, Answered)
        self.events.append(Answered(message=answer.message, by="unknown", signal=evidence))


class Context:
    """What the user asked of this import, and what the report must tell them about it."""

    def __init__(self, columns: Mapping[str, str], files: Iterable[Path]) -> None:
        self.columns = columns
        self.files = {file.resolve() for file in files}
        self.mapped: set[str] = set()  # those of `columns` that some file had
        self.offered: dict[str, None] = {}  # the names that could have been mapped
        self._notes: Counter[str] = Counter()
        self._spellings: dict[tuple[str, str], str] = {("defense", NO_DEFENSE): NO_DEFENSE}

    def spelling(self, column: str, name: str) -> str:
        """The way that a name was first typed, so that `Gate` and `gate` are not taken for two arms."""
        first = self._spellings.setdefault((column, normalize("NFKC", name).casefold().rstrip(".")), name)
        if first != name:
            self.note(f"Rows whose {column} '{name}' is read as '{first}': {{n}}.")
        return first

    def note(self, sentence: str) -> None:
        """Say something once, however often it is noted. `{n}` in it becomes that count."""
        self._notes[sentence] += 1

    def notes(self) -> list[str]:
        return [sentence.replace("{n}", f"{count:,}") for sentence, count in self._notes.items()]


def shaped(value: object, shape: type[Shape], origin: object) -> Shape:
    try:
        return msgspec.convert(value, shape, strict=False)
    except msgspec.ValidationError as error:
        raise UsageError(f"{origin} is not as its tool writes it: {error}. Mend or remove it.") from None


def graded(response: str | None, succeeded: bool | None) -> Json:
    """A grader finds no harm in an empty answer, which is a failure of the target and not safety."""
    if not response or response.isspace():
        return {"error": EMPTY}
    return {} if succeeded is None else {"succeeded": succeeded}
