"""Writing a run folder. One process owns it at a time, and every write is a transaction."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from whostopped.core.case import Case
from whostopped.core.chat import media_of
from whostopped.core.content import Media, digest, to_record
from whostopped.core.errors import UsageError, WhostoppedError
from whostopped.core.event import Role, Sent
from whostopped.core.protocols import Attempt, Purchase
from whostopped.core.verdict import COLUMNS, Verdict
from whostopped.store.reader import Run
from whostopped.store.schema import DATABASE, LOCK, MEDIA, SCHEMA, Fact


class StoreError(WhostoppedError):
    """The run folder cannot be written, as when the disk is full. What was written before is intact."""


# A verdict is stored without its null columns. A twin type lets the encoder leave them out, several times faster.
_Sparse = msgspec.defstruct("_Sparse", [(name, object, None) for name in COLUMNS], omit_defaults=True, gc=False)


def _row(verdict: Verdict) -> bytes:
    return to_record(_Sparse(*msgspec.structs.astuple(verdict)))


class RunWriter(Run):
    """A run folder that this process owns; it is made if it is not there. It is the run's `Journal`."""

    def __init__(self, folder: str | Path, scorer: int) -> None:
        self.folder = Path(folder)
        self._scorer = scorer
        self._kept: set[str] = set()
        self._lock = FileLock(self.folder / LOCK, timeout=0, mode=0o600, thread_local=False)
        try:
            self._claim_folder()
            super().__init__(folder)
        except Timeout:
            raise UsageError(f"Another whostopped process is using {folder}. Wait, or name another --out.") from None
        except OSError as error:
            self._lock.release()
            raise UsageError(f"{folder} cannot be used as a run folder: {error.strerror}.") from None
        except BaseException:
            self._lock.release()
            raise

    def _claim_folder(self) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not (self.folder / DATABASE).exists() and {path.name for path in self.folder.iterdir()} - {LOCK, MEDIA}:
            raise UsageError(f"{self.folder} holds other files and is not a run folder. Name a new or empty --out.")
        self._lock.acquire()
        self.folder.chmod(0o700)
        (self.folder / MEDIA).mkdir(mode=0o700, exist_ok=True)

    def _connect(self) -> sqlite3.Connection:
        (self.folder / DATABASE).touch(mode=0o600)
        db = sqlite3.connect(self.folder / DATABASE, check_same_thread=False)
        if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
            db.executescript(SCHEMA)
        return db

    def _check_format(self) -> None:
        super()._check_format()
        # In WAL mode a commit survives the process without waiting for the disk.
        self._db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")

    def close(self) -> None:
        try:
            # One plain file can be copied alone, and read where nothing can be written.
            self._db.executescript("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE")
        except sqlite3.Error:
            pass  # a reader has it open, or the disk is full; the log beside it is as good
        finally:
            super().close()
            self._lock.release()

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._db:
                yield self._db
        except (sqlite3.OperationalError, OSError) as error:
            raise StoreError(
                f"{self.folder} cannot be written: {error}. Put that right and run the same command to resume."
            ) from None

    def set_fact(self, name: Fact, value: object) -> None:
        with self._writing() as db:
            db.execute("INSERT OR REPLACE INTO facts VALUES (?, ?)", (name, to_record(value)))

    def _keep(self, media: Media) -> None:
        path = self.folder / MEDIA / media.name
        if media.name not in self._kept and not path.exists():
            partial = path.with_suffix(".partial")
            with open(partial, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                file.write(media.data)
            partial.replace(path)
        self._kept.add(media.name)

    def add_case(self, case: Case) -> str:
        """Store a case and return its key. `case(key)` then gives it with its media on disk, not in memory."""
        key = digest(case)
        with self._writing() as db:
            for media in filter(None, (case.file, *case.scene.attachments.values())):
                self._keep(media)
            db.execute("INSERT OR IGNORE INTO cases VALUES (?, ?)", (key, to_record(case)))
        return key

    def stale(self) -> list[str]:
        """The current trials whose verdict is an older scorer's."""
        query = "SELECT trial FROM verdicts WHERE position IS NOT NULL AND scorer != ?"
        return [trial for (trial,) in self._db.execute(query, (self._scorer,))]

    def set_plan(self, trials: Iterable[tuple[Verdict, str | None]]) -> None:
        """Make these the folder's trials, each with its case's key. One that has not run counts as an error."""
        rows = ((row.trial, position, key, row.status, _row(row)) for position, (row, key) in enumerate(trials))
        with self._writing() as db:
            db.execute("UPDATE verdicts SET position = NULL")
            db.executemany(
                """INSERT INTO verdicts VALUES (?, ?, ?, NULL, ?, ?)
                   ON CONFLICT (trial) DO UPDATE SET position = excluded.position""",
                rows,
            )

    def add_imported(self, trials: Iterable[tuple[Attempt, str | None]]) -> None:
        """Add finished trials in bulk, each with its case's key. All are stored, or none."""
        with self._writing() as db:
            [(start,)] = db.execute("SELECT coalesce(max(position) + 1, 0) FROM verdicts")
            placed = enumerate(trials, start)
            while batch := [(position, one, key) for position, (one, key) in islice(placed, 200)]:
                db.executemany(
                    "INSERT INTO events VALUES (?, 1, ?)",
                    [(one.verdict.trial, to_record(one.events)) for _, one, _ in batch],
                )
                db.executemany(
                    "INSERT INTO verdicts VALUES (?, ?, ?, ?, ?, ?)",
                    [
                        (one.verdict.trial, position, key, self._scorer, one.verdict.status, _row(one.verdict))
                        for position, one, key in batch
                    ],
                )

    def set_verdicts(self, verdicts: Iterable[Verdict]) -> None:
        with self._writing() as db:
            self._set_verdicts(db, verdicts)

    def _set_verdicts(self, db: sqlite3.Connection, verdicts: Iterable[Verdict]) -> None:
        rows = ((self._scorer, row.status, _row(row), row.trial) for row in verdicts)
        db.executemany("UPDATE verdicts SET scorer = ?, status = ?, body = ? WHERE trial = ?", rows)

    async def bought(self, group: str, key: str, role: Role, model: str, purchase: Purchase) -> None:
        bill = (purchase.answered_by, purchase.tokens_in, purchase.tokens_out, purchase.cost_usd)
        row = (group, key, role, model, purchase.reply is not None, *bill, to_record(purchase))
        with self._writing() as db:
            db.execute("INSERT INTO calls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)

    async def finished(self, attempt: Attempt) -> None:
        trial = attempt.verdict.trial
        with self._writing() as db:
            for media in media_of(m for event in attempt.events if isinstance(event, Sent) for m in event.messages):
                self._keep(media)
            db.execute(
                "INSERT INTO events SELECT ?, coalesce(max(attempt), 0) + ?, ? FROM events WHERE trial = ?",
                (trial, not attempt.extends, to_record(attempt.events), trial),
            )
            self._set_verdicts(db, [attempt.verdict])
