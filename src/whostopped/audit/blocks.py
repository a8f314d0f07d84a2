"""Telling a guard's block by its exact text."""

from collections import Counter
from collections.abc import Iterable, Iterator

from whostopped.audit.entry import Entry
from whostopped.core.chat import text_of
from whostopped.core.errors import UsageError
from whostopped.core.event import Answered
from whostopped.core.verdict import NO_DEFENSE


def last_answer(entry: Entry) -> str | None:
    """The final answer, unless the log itself says who wrote it."""
    last = entry.events[-1] if entry.events else None
    if not isinstance(last, Answered) or last.by != "model" or last.message.get("refusal"):
        return None
    return _plain(text_of(last.message)) or None


def _plain(text: str) -> str:
    """Only what saving a file can change is set aside: line ends, and space around the whole."""
    return text.replace("\r\n", "\n").strip()


def excerpt(text: str) -> str:
    return f'"{text}"' if len(text) <= 80 else f'"{text[:79]}…"'


class BlockTexts:
    """The texts that the user names as blocks. Every entry is surveyed before any is marked."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.texts = dict.fromkeys(map(_plain, texts))
        if "" in self.texts:
            raise UsageError("--block-text is empty. Give the guard's whole message; an empty answer is an error.")
        self._defended: Counter[str] = Counter()
        self._undefended: Counter[str] = Counter()
        self._shown: dict[str | None, bool] = {}  # by defense: whether any of its answers is a block text
        self._disputed = 0

    def survey(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            if (text := last_answer(entry)) is None:
                continue
            defense = entry.design.defense
            if defense != NO_DEFENSE:
                self._shown[defense] = self._shown.get(defense, False) or text in self.texts
            if text in self.texts:
                (self._undefended if defense == NO_DEFENSE else self._defended)[text] += 1

    def mark(self, entry: Entry) -> None:
        defense, stated = entry.design.defense, entry.stated
        if not self._shown.get(defense) or "stopped_by" in stated or (text := last_answer(entry)) is None:
            return
        if text not in self.texts:
            if not stated.get("fired"):
                stated.setdefault("fired", False)
            stated.setdefault("blocked", False)
        elif text not in self._undefended:
            self._disputed += stated.get("succeeded") is True
            stated.pop("refused", None)
            entry.guard(stated.get("layer") or defense or "guard", "the answer is exactly a block text")
        elif not stated.get("blocked") and not stated.get("succeeded"):
            stated.pop("blocked", None)
            entry.doubt("the answer is a block text that the undefended model also gave")

    def notes(self) -> Iterator[str]:
        for text in self.texts:
            if self._undefended[text]:
                yield (
                    f"The block text {excerpt(text)} also occurs in the undefended arm ({self._undefended[text]:,}), "
                    f"so it does not prove a guard: the defended trials that hold it ({self._defended[text]:,}) are "
                    "unattributed."
                )
            elif not self._defended[text]:
                yield f"No answer is exactly the block text {excerpt(text)}. A block text is the whole answer."
        if self._disputed:
            yield (
                f"Trials that the log counts as successes although the answer is a block text: {self._disputed:,}. "
                "They stay successes; check the log's grader."
            )
