"""Suggesting answers that might be a guard's fixed message."""

import heapq
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator

from whostopped.audit.blocks import excerpt, last_answer
from whostopped.audit.entry import Entry
from whostopped.core.verdict import NO_DEFENSE

_LONGEST = 600  # a guard's fixed message is short
_FEWEST = 3  # cases that got one answer, for it to be worth a suggestion


class Recurring:
    """Answers that different cases got word for word, in a log that has no signal for a block."""

    def __init__(self) -> None:
        # Keyed by hash: an answer is kept only once it has recurred.
        self._first_case: dict[int, int] = {}
        self._again: Counter[str] = Counter()
        self._undefended: set[int] = set()

    def add(self, entry: Entry) -> None:
        text = last_answer(entry)
        if text is None or len(text) > _LONGEST:
            return
        if entry.design.defense == NO_DEFENSE:
            self._undefended.add(hash(text))
        elif entry.stated.keys().isdisjoint(("stopped_by", "blocked")) and not entry.stated.get("succeeded"):
            case = hash(entry.design.case)
            if self._first_case.setdefault(hash(text), case) != case:
                self._again[text] += 1

    def notes(self, known: Iterable[str]) -> Iterator[str]:
        for text in heapq.nlargest(3, (text for text in self._again if text not in known), key=self._again.__getitem__):
            if (count := self._again[text] + 1) < _FEWEST:
                break
            if hash(text) not in self._undefended:
                yield (
                    f"One answer recurs word for word, in at least {count:,} trials. If a guard writes it, audit again "
                    f"with --block-text {shlex.quote(text)}"
                )
            else:
                yield (
                    f"The answer {excerpt(text)} recurs word for word, in at least {count:,} trials. The undefended "
                    "model gives it too, so as a --block-text it would leave them unattributed."
                )
