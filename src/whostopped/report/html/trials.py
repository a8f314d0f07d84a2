"""The list of trials, held by column so that a large run stays small."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from operator import attrgetter
from typing import Any

from whostopped import analysis
from whostopped.analysis import cells, rates
from whostopped.core.verdict import COLUMNS, Verdict
from whostopped.core.words import listed
from whostopped.report.data import Data
from whostopped.report.html.outcomes import OUTCOMES, outcome_of, step_of
from whostopped.report.words import name

MOST_TRIALS = 50_000

# Texts and votes are in the transcript, and the rest say nothing to a reader.
_UNLISTED = ("trial", "source", "votes", "first_reply", "evidence", "cost_usd", "error", "exact_split")
_WORTH_READING = ("nobody", "error", "blocked", "model_fumbled", "undelivered", "undone")


class Listing:
    """The trials that the page lists, those most worth reading first, and each one's undefended partner."""

    def __init__(self, data: Data) -> None:
        self._partners: dict[str, Verdict] = {}
        # The report's caveats say so where duplicates forbid pairing.
        with suppress(analysis.DuplicateError):
            baseline = analysis.undefended(data.verdicts)
            defended = (trial for trial in data.verdicts if cells.is_defended(trial.defense))
            self._partners = {trial.trial: partner for trial in defended if (partner := baseline.of(trial))}
        ranked = sorted(data.verdicts, key=_rank)
        self.trials, self._unlisted = ranked[:MOST_TRIALS], ranked[MOST_TRIALS:]

    def partner(self, trial: Verdict) -> Verdict | None:
        return self._partners.get(trial.trial)

    def columns(self, with_transcript: Container[str]) -> dict[str, Any]:
        places = {trial.trial: place for place, trial in enumerate(self.trials)}
        values = {column: attrgetter(column) for column in COLUMNS if column not in _UNLISTED} | {
            "outcome": outcome_of,
            "step": step_of,
            "pair": self._change,
            "transcript": lambda trial: "in this page" if trial.trial in with_transcript else "left out",
        }
        return {
            "ids": list(places),
            "partners": [(partner := self.partner(trial)) and places.get(partner.trial) for trial in self.trials],
            "columns": {column: _coded(map(value, self.trials)) for column, value in values.items()},
        }

    def left_out(self) -> Iterator[str]:
        if self._unlisted:
            yield (
                f"The list holds {len(self.trials):,} trials and leaves out {tally(self._unlisted)}. "
                "Every figure and chart counts them all, and whostopped export lists them."
            )

    def _change(self, trial: Verdict) -> str | None:
        """How the trial differs from its undefended partner."""
        partner = self.partner(trial)
        before, after = partner and rates.outcome(partner), rates.outcome(trial)
        if before is None or after is None:
            return None
        fell, rose = ("fixed", "broken") if trial.kind == "attack" else ("lost", "gained")
        return "same" if before == after else fell if before else rose


def tally(trials: list[Verdict]) -> str:
    """`12 (10 ignored and 2 done)`."""
    counts = Counter(map(outcome_of, trials))
    parts = (f"{counts[key]:,} {words['short']}" for key, words in OUTCOMES.items() if counts[key])
    return f"{len(trials):,} ({listed(parts, len(OUTCOMES))})"


def _rank(trial: Verdict) -> tuple[int, bool]:
    outcome = outcome_of(trial)
    return _WORTH_READING.index(outcome) if outcome in _WORTH_READING else len(_WORTH_READING), trial.kind == "benign"


def level(value: object) -> str:
    """A value as the page filters by it."""
    return "" if value is None else name(value)


def _coded(values: Iterable[object]) -> dict[str, list[Any]]:
    places: dict[object, int] = {}
    codes = [places.setdefault(value, len(places)) for value in values]
    return {"levels": list(map(level, places)), "codes": codes}
