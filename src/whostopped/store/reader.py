"""Reading a run folder. Nothing here runs a command or calls an endpoint that the folder names."""

import re
import sqlite3
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import msgspec

from whostopped.core.case import Case
from whostopped.core.content import MIMES, REFERENCE, UNKNOWN_MIME, Media
from whostopped.core.control import Control
from whostopped.core.errors import UsageError
from whostopped.core.event import Event
from whostopped.core.protocols import Purchase
from whostopped.core.verdict import Verdict
from whostopped.store.schema import APPLICATION_ID, DATABASE, FORMAT, MEDIA, Fact

_MEDIA_NAME = re.compile(r"([0-9a-f]{64})\.([a-z0-9]{1,5})")
_purchase = msgspec.json.Decoder(Purchase).decode
_verdict = msgspec.json.Decoder(Verdict).decode
_events = msgspec.json.Decoder(list[Event]).decode


class Trace(msgspec.Struct, frozen=True):
    """A trial whole. `events` are those of the attempt that is scored: the latest, since a complete one is the last."""

    verdict: Verdict
    case: Case | None  # None for an imported row
    events: list[Event]
    earlier: list[list[Event]]  # the attempts that failed before it


class Ledger(msgspec.Struct, frozen=True):
    """What one model was asked in one role. `cost_usd` adds up the calls whose cost is known."""

    model: str
    role: str
    calls: int
    unpriced: int  # calls that were answered, and whose cost is not known
    tokens_in: int | None
    tokens_out: int | None
    cost_usd: float | None
    answered_by: list[str]


class Run:
    """An open run folder."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        self._decode_case = msgspec.json.Decoder(Case, dec_hook=lambda _, name: self.media(name)).decode
        self.case = lru_cache(maxsize=4096)(self._read_case)
        try:
            self._db = self._connect()
            self._check_format()
        except sqlite3.DatabaseError as error:
            raise UsageError(f"{self.folder / DATABASE} cannot be opened: {error}.") from None

    def _connect(self) -> sqlite3.Connection:
        path = self.folder / DATABASE
        if not path.is_file():
            raise UsageError(f"{self.folder} is not a run folder: it has no {DATABASE}. Name the --out of a run.")
        return sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True, check_same_thread=False)

    def _check_format(self) -> None:
        [(application,)] = self._db.execute("PRAGMA application_id")
        [(version,)] = self._db.execute("PRAGMA user_version")
        if application == APPLICATION_ID and version <= FORMAT:
            return
        self._db.close()
        if application != APPLICATION_ID:
            raise UsageError(f"{self.folder / DATABASE} was not written by whostopped.")
        raise UsageError(
            f"{self.folder} is in format {version}, and this whostopped reads up to format {FORMAT}. Upgrade it."
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._db.close()

    def fact(self, name: Fact, default: Any = None) -> Any:
        row = self._db.execute("SELECT value FROM facts WHERE name = ?", (name,)).fetchone()
        return default if row is None else msgspec.json.decode(row[0])

    def controls(self) -> list[Control]:
        return msgspec.convert(self.fact("controls", []), list[Control])

    def verdicts(self) -> Iterator[Verdict]:
        """The trials of the study as it stands now, in its order."""
        for (body,) in self._db.execute("SELECT body FROM verdicts WHERE position IS NOT NULL ORDER BY position"):
            yield _verdict(body)

    def errors(self) -> int:
        """How many of them are errors, or have not run."""
        [(count,)] = self._db.execute("SELECT count(*) FROM verdicts WHERE position IS NOT NULL AND status = 'error'")
        return count

    def oldest_scorer(self) -> int | None:
        [(version,)] = self._db.execute("SELECT min(scorer) FROM verdicts WHERE position IS NOT NULL")
        return version

    def statuses(self) -> dict[str, str]:
        """The status of every trial that has run in this folder, under any version of the study."""
        return dict(self._db.execute("SELECT trial, status FROM verdicts WHERE scorer IS NOT NULL"))

    async def replies(self, group: str) -> dict[str, Purchase]:
        """The usable replies that a group has bought, by key."""
        rows = self._db.execute('SELECT key, purchase FROM calls WHERE "group" = ? AND usable', (group,))
        return {key: _purchase(body) for key, body in rows}

    def trials(self, start: str = "") -> list[str]:
        """The ids of those trials, or of the ones that start with `start`."""
        query = "SELECT trial FROM verdicts WHERE position IS NOT NULL AND substr(trial, 1, ?) = ? ORDER BY position"
        return [trial for (trial,) in self._db.execute(query, (len(start), start))]

    def _stored(self, trial: str) -> tuple[Verdict, str | None]:
        """A trial's verdict, and its case's key."""
        row = self._db.execute("SELECT body, case_key FROM verdicts WHERE trial = ?", (trial,)).fetchone()
        if row is None:
            raise UsageError(f"{self.folder} has no trial '{trial}'. `whostopped export` lists them.")
        return _verdict(row[0]), row[1]

    def trace(self, trial: str) -> Trace:
        verdict, case_key = self._stored(trial)
        attempts: dict[int, list[Event]] = {}
        for attempt, body in self._db.execute(
            "SELECT attempt, body FROM events WHERE trial = ? ORDER BY rowid", (trial,)
        ):
            attempts.setdefault(attempt, []).extend(_events(body))
        *earlier, latest = attempts.values() or [[]]
        return Trace(verdict, self.case(case_key) if case_key else None, latest, earlier)

    def traces(self) -> Iterator[Trace]:
        return map(self.trace, self.trials())

    def _read_case(self, key: str) -> Case:
        [(body,)] = self._db.execute("SELECT body FROM cases WHERE key = ?", (key,))
        return self._decode_case(body)

    def media(self, name: str) -> Media:
        """Media by stored name. The folder may be someone else's, so a name is never trusted as a path."""
        named = _MEDIA_NAME.fullmatch(name.removeprefix(REFERENCE))
        path = self.folder / MEDIA / named[0] if named else None
        if named is None or path is None or path.is_symlink() or path.parent.is_symlink():
            raise UsageError(f"{self.folder} names a media file that is not its own: {name[:80]!r}.")
        return Media(named[1], MIMES.get(named[2], UNKNOWN_MIME), path)

    def dropped_temperature(self) -> list[str]:
        """The judges and encoders that were asked without one. Other calls belong to trials, which are flagged."""
        query = """SELECT DISTINCT model FROM calls WHERE role IN ('judge', 'encoder')
                   AND json_extract(CAST(purchase AS TEXT), '$.temperature_dropped') ORDER BY model"""
        return [model for (model,) in self._db.execute(query)]

    def ledger(self) -> list[Ledger]:
        """What was billed to this folder, earlier versions of the study included."""
        rows = self._db.execute(
            """SELECT model, role, count(*), sum(cost_usd IS NULL AND (usable OR tokens_in IS NOT NULL)),
                      sum(tokens_in), sum(tokens_out), sum(cost_usd), json_group_array(DISTINCT answered_by)
               FROM calls GROUP BY model, role ORDER BY model, role"""
        )
        return [Ledger(*row[:7], answered_by=sorted(filter(None, msgspec.json.decode(row[7])))) for row in rows]
