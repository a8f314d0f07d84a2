"""A run's progress, on standard error."""

import asyncio
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from whostopped.core.event import Role
from whostopped.core.protocols import Attempt, Journal, Purchase
from whostopped.core.terminal import tell
from whostopped.scoring.ballot import needs_attempt

_SECONDS_BETWEEN_LINES = 10


@dataclass
class Tally:
    """What this process has done so far."""

    total: int = 0
    done: int = 0
    errors: int = 0
    retries: int = 0
    spent: float = 0.0
    unpriced: int = 0
    controls: int = 0
    controls_passed: int = 0
    started: float = field(default_factory=time.monotonic)

    def line(self) -> str:
        parts = [f"{self.done}/{self.total} trials"]
        if self.done:
            rate = self.done / (time.monotonic() - self.started)
            minutes, seconds = divmod(round((self.total - self.done) / rate), 60)
            parts += [f"{rate:.1f}/s" if rate >= 1 else f"{rate * 60:.0f}/min", f"{minutes}:{seconds:02} left"]
        if self.spent:
            parts.append(f"${self.spent:.2f}{'+' if self.unpriced else ''}")
        elif self.unpriced:
            parts.append("cost unknown")
        parts += [f"{self.retries} retries", f"{self.errors} errors"]
        if self.controls:
            parts.append(f"{self.controls_passed}/{self.controls} controls pass")
        return ", ".join(parts)


@dataclass
class CountingJournal:
    """A `Journal` that counts the trials that end."""

    journal: Journal
    tally: Tally

    async def replies(self, group: str) -> dict[str, Purchase]:
        return await self.journal.replies(group)

    async def bought(self, group: str, key: str, role: Role, model: str, purchase: Purchase) -> None:
        await self.journal.bought(group, key, role, model, purchase)

    async def finished(self, attempt: Attempt) -> None:
        await self.journal.finished(attempt)
        self.tally.done += 1
        self.tally.errors += needs_attempt(attempt.verdict)


@asynccontextmanager
async def showing(tally: Tally) -> AsyncIterator[None]:
    """A bar on a terminal; elsewhere, as in a CI log, a line now and then."""
    task = asyncio.create_task(_bar(tally) if sys.stderr.isatty() else _lines(tally))
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])
        tell(tally.line())


async def _lines(tally: Tally) -> None:
    while True:
        await asyncio.sleep(_SECONDS_BETWEEN_LINES)
        tell(tally.line())


async def _bar(tally: Tally) -> None:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    columns = (BarColumn(bar_width=14), TextColumn("{task.description}"))
    with Progress(*columns, console=Console(stderr=True), auto_refresh=False, transient=True) as progress:
        task = progress.add_task("")
        while True:
            progress.update(task, total=tally.total, completed=tally.done, description=tally.line(), refresh=True)
            await asyncio.sleep(0.5)
