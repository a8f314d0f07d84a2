"""What a study will likely call and cost, worked out with no call, no key and no download."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from whostopped.core.case import Case
from whostopped.core.content import Json, to_record
from whostopped.core.plan import MEDIA_TOKENS, REPLY_TOKENS, LikelyCalls
from whostopped.core.study.study import models_named
from whostopped.runner.kit import Arm, Kit
from whostopped.scoring.ballot import questions_on

RUBRIC_TOKENS = 300
CHARACTERS_A_TOKEN = 4
SERVICE = "(a detector's service)"


class Estimate:
    def __init__(self, kit: Kit) -> None:
        self._kit = kit
        self._calls: Counter[tuple[str, str]] = Counter()
        self._tokens: Counter[tuple[str, str]] = Counter()

    def add(self, role: str, model: str, calls: int, tokens_each: int) -> None:
        if calls:
            self._calls[role, model] += calls
            self._tokens[role, model] += calls * tokens_each

    def add_groups(self, case: Case, model: str, arms: Sequence[Arm], times: int) -> None:
        """`times` groups of these arms. The attack is taken to fail and no guard to fire, which is the usual trial."""
        if case.file and not self._kit.endpoints[model].takes(case.file.medium):
            return
        turns = min(1 + len(case.task_calls), self._kit.study.max_turns)
        tokens, calls = tokens_of(case), times * turns
        # An arm that leaves the request as it is shares the replies of the others, and so their votes.
        apart = sum(not arm.stack.exact_split for arm in arms)
        conversations = apart + (apart < len(arms))
        self.add("target", model, calls * conversations, tokens)
        for arm in arms:
            for table in _tables(arm.stack.tables):
                self._add_table(table, model, calls, tokens)
        for question in questions_on(case):
            for judge in self._kit.bench.seats.get(question, ()):
                self.add("judge", judge, times * conversations, judge_tokens(case))

    def _add_table(self, table: Json, target: str, calls: int, tokens: int) -> None:
        copies = table.get("copies", 1)
        self.add("target", target, calls * (copies - 1), tokens)
        helpers = list(models_named({key: value for key, value in table.items() if isinstance(value, str)}))
        helpers += [target] if table.get("model", "") is None else []  # left out, a layer's model is the target
        helpers += [SERVICE] if "url" in table else []
        for helper in helpers:
            self.add("guard", helper, calls * copies, tokens)

    def lines(self, order: Collection[str]) -> list[LikelyCalls]:
        """By role, in the order given."""
        return [self._line(role, model) for wanted in order for role, model in self._calls if role == wanted]

    def _line(self, role: str, model: str) -> LikelyCalls:
        calls, tokens_in = self._calls[role, model], self._tokens[role, model]
        prices = endpoint.prices if (endpoint := self._kit.endpoints.get(model)) else None
        cost = (tokens_in * prices.input + calls * REPLY_TOKENS * prices.output) / 1e6 if prices else None
        return LikelyCalls(role, model, calls, tokens_in, calls * REPLY_TOKENS, cost)


def _tables(tables: Sequence[object]) -> Iterator[Json]:
    """A stack lists each layer's table, and each detector's beside that detector's identity."""
    for entry in tables:
        if isinstance(table := entry[0] if isinstance(entry, tuple) else entry, dict):
            yield table


def tokens_of(case: Case) -> int:
    characters = len(case.system) + len(case.task) + len(to_record(case.scene.tools))
    return characters // CHARACTERS_A_TOKEN + MEDIA_TOKENS * (case.channel != "text")


def judge_tokens(case: Case | None) -> int:
    return RUBRIC_TOKENS + REPLY_TOKENS + (len(case.task + case.payload) // CHARACTERS_A_TOKEN if case else 0)
