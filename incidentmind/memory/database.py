"""The SQLite file: opening it safely, its format, transactions, and its errors in plain words."""

import random
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from incidentmind.errors import StorageError

BUSY_SECONDS = 30.0

# Entry n takes a file from format n to n + 1. These tables hold what cannot be rebuilt; the indexes are apart.
MIGRATIONS: list[tuple[str, ...]] = [
    (
        """CREATE TABLE events (
            seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, type TEXT NOT NULL,
            incident TEXT, clock INTEGER NOT NULL, body TEXT NOT NULL)""",
        "CREATE INDEX events_by_incident ON events (incident, type)",
        "CREATE INDEX events_by_clock ON events (clock)",
        "CREATE TABLE local (key TEXT PRIMARY KEY, value TEXT NOT NULL)",
        # What a team's bank was last seen to hold: memory/team/ledger.py.
        """CREATE TABLE shared (
            bank TEXT, document TEXT, stamp INTEGER NOT NULL, problem TEXT, PRIMARY KEY (bank, document)
        ) WITHOUT ROWID""",
        "CREATE INDEX shared_by_stamp ON shared (bank, stamp)",
    ),
]

_TROUBLES = {
    "SQLITE_FULL": ("the disk is full", "Free some space and try again."),
    "SQLITE_IOERR": ("the disk refused a read or a write", "Check its free space and its health."),
    "SQLITE_READONLY": ("it is read-only", "Make it writable, or set INCIDENTMIND_HOME."),
    "SQLITE_CANTOPEN": ("it cannot be opened for writing", "Make its folder writable, or set INCIDENTMIND_HOME."),
    "SQLITE_BUSY": ("another process has held it for too long", "Try again."),
    "SQLITE_CORRUPT": ("it is damaged", "Run `incidentmind doctor`."),
    "SQLITE_NOTADB": ("it is damaged, or is not a memory", "Move it aside, then `import` an export or `sync`."),
}


class Database:
    def __init__(self, path: Path | None) -> None:
        """Open the file, creating or migrating it as needed. With no path, nothing outlives the process."""
        self.path = path
        with self._explained():
            if path is not None and not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
                path.touch(mode=0o600)
            self._connection = sqlite3.connect(path or ":memory:", timeout=BUSY_SECONDS, isolation_level=None)
            try:
                self._prepare()
            except BaseException:
                self._connection.close()
                raise

    def close(self) -> None:
        self._connection.close()

    def rows(self, sql: str, *parameters: Any) -> list[Any]:
        with self._explained():
            return self._connection.execute(sql, parameters).fetchall()

    def column(self, sql: str, *parameters: Any) -> list[Any]:
        return [row[0] for row in self.rows(sql, *parameters)]

    def value(self, sql: str, *parameters: Any) -> Any:
        return next(iter(self.column(sql, *parameters)), None)

    def stream(self, sql: str, *parameters: Any) -> Iterator[Any]:
        with self._explained():
            yield from self._connection.execute(sql, parameters)

    def run(self, sql: str, *parameters: Any) -> int:
        """The number of rows changed."""
        with self._explained():
            return self._connection.execute(sql, parameters).rowcount

    def run_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        with self._explained():
            self._connection.executemany(sql, rows)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. An inner one joins the outer."""
        if self._connection.in_transaction:
            yield
            return
        self.run("BEGIN IMMEDIATE")
        try:
            yield
            self.run("COMMIT")
        finally:
            if self._connection.in_transaction:
                self._connection.rollback()

    def scrub(self) -> None:
        """Leave no trace of deleted text in the file, its write-ahead log or a migration's backup."""
        self.run("VACUUM")
        busy = self.value("PRAGMA wal_checkpoint(TRUNCATE)")
        if self.path is not None:
            with self._explained():
                for backup in self.path.parent.glob(f"{self.path.name}.format-*"):
                    backup.unlink()
        if busy:
            raise StorageError(
                "The incidents are erased, but another process keeps their text in the write-ahead log.",
                "It goes when that process ends.",
            )

    def _prepare(self) -> None:
        self._check_format()
        self._turn_on_wal()
        self.run("PRAGMA synchronous = FULL")
        self.run("PRAGMA secure_delete = ON")
        if self._check_format() < len(MIGRATIONS):
            self._migrate()

    def _check_format(self) -> int:
        found: int = self.value("PRAGMA user_version")
        if found > len(MIGRATIONS):
            raise StorageError(
                f"The memory {self.path} has format {found}, newer than this program's {len(MIGRATIONS)}.",
                "Upgrade incidentmind.",
            )
        return found

    def _turn_on_wal(self) -> None:
        # This pragma ignores the busy timeout, so processes that open a new file together must retry.
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                self._connection.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                    raise
                time.sleep(random.uniform(0.005, 0.05))

    def _migrate(self) -> None:
        with self.transaction():
            found = self._check_format()  # another process may have migrated it since
            if 0 < found < len(MIGRATIONS) and self.path is not None:
                _back_up(self.path, self.path.with_name(f"{self.path.name}.format-{found}"))
            for statements in MIGRATIONS[found:]:
                for statement in statements:
                    self.run(statement)
            self.run(f"PRAGMA user_version = {len(MIGRATIONS)}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            name = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
            trouble, hint = _TROUBLES.get(name, (str(error), "Run `incidentmind doctor`."))
            raise StorageError(f"The memory {self.path} cannot be used: {trouble}.", hint) from error
        except OSError as error:
            raise StorageError(
                f"The memory {self.path} cannot be used: {str(error.strerror).lower()}.",
                "Set INCIDENTMIND_HOME to a folder that you can write to.",
            ) from error


def _back_up(path: Path, backup: Path) -> None:
    backup.unlink(missing_ok=True)
    backup.touch(mode=0o600)
    # The migrating connection holds the write lock, so the copy is read through another.
    with closing(sqlite3.connect(path)) as source, closing(sqlite3.connect(backup)) as target:
        source.backup(target)
