"""Saying what the logs cannot show, and which flag would help. The report itself names missing columns and arms."""

from collections import Counter
from collections.abc import Iterator

from whostopped.core.verdict import NO_DEFENSE, Verdict
from whostopped.core.words import listed


class Gaps:
    """Which defenses the logs name, and whose blocks they show."""

    def __init__(self) -> None:
        self._trials: Counter[str | None] = Counter()
        self._answered: dict[str | None, None] = {}
        self._shown: set[str | None] = {None, NO_DEFENSE}

    def add(self, row: Verdict, *, answered: bool) -> None:
        self._trials[row.defense] += 1
        if answered:
            self._answered[row.defense] = None
        if row.blocked is not None or row.exact_split is False:
            self._shown.add(row.defense)

    def notes(self) -> Iterator[str]:
        if unnamed := self._trials[None]:
            yield (
                f"Trials whose defense the log does not name: {unnamed:,}. They pair with nothing, and a refusal among "
                "them is counted as the model's. Name it with --label PATH:defense=NAME."
            )
        if unseen := [defense for defense in self._answered if defense not in self._shown]:
            yield (
                f"The log shows no blocks for {listed(unseen)}, so a guard's answer cannot be told from the model's. "
                "Name the guard's message with --block-text."
            )
