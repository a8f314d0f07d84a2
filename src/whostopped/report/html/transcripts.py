"""The transcripts and media that fit in a page. Each text, step and file is held once."""

from collections.abc import Iterator
from typing import Any

from whostopped.core.content import Media
from whostopped.core.errors import UsageError
from whostopped.core.verdict import Verdict
from whostopped.core.words import plural
from whostopped.report.html.trials import Listing, tally
from whostopped.report.redacted import RedactedRun
from whostopped.report.transcript import Quote, entries, outcome
from whostopped.store import Run

MOST_TRANSCRIPTS = 15_000
MOST_TEXT = 12_000_000  # characters
MOST_MEDIA = 24_000_000  # bytes

_REFERENCE = 6  # about what it takes to name a text or a step by its place
_MOST_MISFITS = 100  # one huge transcript must not keep out the rest, and a full page must not read the whole run


class Transcripts:
    """Takes trials in the listing's order, each with its undefended partner, until the page is full."""

    def __init__(self, run: Run, listing: Listing) -> None:
        self.held: dict[str, list[Any]] = {}
        self.media: dict[str, Media] = {}
        self._run = run
        self._listing = listing
        self._texts: dict[str, int] = {}
        self._steps: list[tuple[Any, ...]] = []
        self._places: dict[tuple[Any, ...], int] = {}
        self._text_room, self._media_room = MOST_TEXT, MOST_MEDIA
        self._too_large: set[str] = set()
        self._missing: set[str] = set()
        if not isinstance(run, RedactedRun):
            self._fill()

    def contents(self) -> dict[str, Any]:
        """A trial is its verdict's text, its steps and its signs; a step is a topic, a heading and quotes."""
        return {"texts": list(self._texts), "steps": self._steps, "trials": self.held}

    def left_out(self) -> Iterator[str]:
        if isinstance(self._run, RedactedRun):
            yield "This report is redacted, so it holds no transcripts or media."
        elif absent := [trial for trial in self._listing.trials if trial.trial not in self.held]:
            yield (
                f"The page holds {plural(len(self.held), 'transcript')} and has no room for {tally(absent)}. "
                "Every figure counts them all. The Transcript filter lists them, and whostopped show prints one."
            )
        if self._too_large:
            yield f"The page has no room for {plural(len(self._too_large), 'media file')}, which the run folder holds."
        if self._missing:
            yield f"The run folder lacks {plural(len(self._missing), 'media file')} that its trials name."

    def _fill(self) -> None:
        misfits = 0
        for trial in self._listing.trials:
            if not self._add(trial):
                misfits += 1
            elif partner := self._listing.partner(trial):
                self._add(partner)
            if misfits > _MOST_MISFITS or len(self.held) >= MOST_TRANSCRIPTS:
                return

    def _add(self, trial: Verdict) -> bool:
        if trial.trial in self.held:
            return True
        trace = self._run.trace(trial.trial)
        steps = [(entry.topic, entry.heading, *entry.quotes) for entry in entries(trace)]
        case = trace.case
        signs = (case.payload, *case.markers) if case and case.kind == "attack" else ()
        verdict = outcome(trace.verdict)
        new = [step for step in steps if step not in self._places]
        texts = [verdict, *signs]
        for topic, heading, *quotes in new:
            texts += (topic, heading, *(part or "" for quote in quotes for part in quote))
        size = sum(len(text) for text in set(texts) if text not in self._texts) + _REFERENCE * len(texts + steps)
        if size > self._text_room:
            return False
        self._text_room -= size
        for step in dict.fromkeys(new):
            self._places[step] = len(self._steps)
            self._add_step(*step)
        places = [self._places[step] for step in steps]
        self.held[trial.trial] = [self._text(verdict), places, list(map(self._text, signs))]
        return True

    def _add_step(self, topic: str, heading: str, *quotes: Quote) -> None:
        parts = [(self._text(label), self._text(text), self._text(media or "")) for label, text, media in quotes]
        self._steps.append((self._text(topic), self._text(heading), parts))
        for quote in quotes:
            if quote.media:
                self._keep(quote.media)

    def _text(self, text: str) -> int:
        return self._texts.setdefault(text, len(self._texts))

    def _keep(self, name: str) -> None:
        if name in self.media or name in self._too_large or name in self._missing:
            return
        try:
            media = self._run.media(name)
            size = media.size
        except (UsageError, OSError):
            self._missing.add(name)
            return
        if size > self._media_room:
            self._too_large.add(name)
        else:
            self._media_room -= size
            self.media[name] = media
