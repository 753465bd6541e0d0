"""Checks a memory's file and rebuilds its indexes. From a damaged file, it saves every event that can be read."""

import os
import re
import shutil
import sqlite3
import tempfile
from contextlib import closing, suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO

from pydantic import ValidationError

from incidentmind.config.context import Context
from incidentmind.errors import DamagedError, StorageError
from incidentmind.memory.database import BUSY_SECONDS, beside, explained
from incidentmind.memory.pages import Pages
from incidentmind.memory.store import Memory
from incidentmind.model.events import Event
from incidentmind.model.words import counted
from incidentmind.tracing import Done, empty, ok

EVENTS_PER_MERGE = 1000


def check_and_repair(context: Context) -> Done:
    path = context.memory_file
    with explained(path):
        if not path.exists():
            return _check_folder(path)
        try:
            return _check(context)
        except DamagedError:
            return _salvage(context)


def _check_folder(path: Path) -> Done:
    nearest = next(folder for folder in path.absolute().parents if folder.exists())
    tempfile.TemporaryFile(dir=nearest).close()
    return empty(f"nothing recorded yet; it will be {path}")


def _check(context: Context) -> Done:
    with Memory.open(context) as memory:
        if memory.database.value("PRAGMA integrity_check(1)") != "ok":
            raise DamagedError(context.memory_file)
        memory.rebuild()  # which also reads every event
        return ok(f"{context.memory_file}: intact, {_contents(memory)}; indexes rebuilt")


def _contents(memory: Memory) -> str:
    events, incidents = (memory.database.value(f"SELECT count(*) FROM {table}") for table in ("events", "incidents"))
    return f"{counted(incidents, 'incident')} in {counted(events, 'event')}"


def _salvage(context: Context) -> Done:
    """The damaged file stays in place until its successor is whole and a copy of it is safe."""
    path = context.memory_file.resolve()
    wal, draft = beside(path, "-wal"), beside(path, ".damaged-0")
    # Closing any handle on a file drops this process's locks on it, so there is one, and it outlasts the lock.
    with path.open("rb") as file, closing(sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None)) as held:
        expected = _lock_and_count(held, path)
        if not os.path.samestat(os.fstat(file.fileno()), path.stat()):
            raise StorageError(f"The memory {path} was repaired while this command waited.", "Try again.")
        logged = wal.read_bytes() if wal.exists() else b""
        events, origin = _readable(Pages(file, logged))
        try:
            contents = _write(context, draft, events, origin)
            kept = _keep(path, file, logged)
            _remove(path, "-wal", "-shm")
            draft.replace(path)
        finally:
            _remove(draft, "", "-wal", "-shm")
    if len(events) == expected:
        return ok(f"{path}: damaged, and now rebuilt with nothing lost, {contents}; the damaged file is {kept}")
    lost = f"{counted(expected - len(events), 'event')} could not be read" if expected > len(events) else None
    raise StorageError(
        f"The memory {path} was damaged. It works again, with {contents}, but {lost or 'some may be lost'}.",
        f"`import` an export or `sync` to fill any gap. The damaged file is {kept}.",
    )


def _lock_and_count(connection: sqlite3.Connection, path: Path) -> int:
    """Keep other processes out until the connection closes. How many events there should be, or -1 if unknown."""
    with suppress(DamagedError), explained(path):  # a file too damaged to lock is one that nobody can write to
        connection.execute("PRAGMA locking_mode = EXCLUSIVE")
        connection.execute("BEGIN EXCLUSIVE")
        return int(connection.execute("SELECT count(*) FROM events").fetchone()[0])
    return -1


def _readable(pages: Pages) -> tuple[list[Event], str | None]:
    """The events in their order of arrival, and the origin, by which this memory's confirmations are its own."""
    found, origin = {}, None
    for seq, texts in pages.rows():
        match texts:
            case [b"origin", value] if re.fullmatch(rb'"\w+"', value):
                origin = value[1:-1].decode()
            case [_, _, *_, body] if body.startswith(b"{"):
                with suppress(ValidationError):
                    event = Event.model_validate_json(body)
                    found[event.id] = seq, event
    return [event for _, event in sorted(found.values(), key=lambda each: each[0])], origin


def _write(context: Context, draft: Path, events: list[Event], origin: str | None) -> str:
    _remove(draft, "", "-wal", "-shm")  # of a repair that was killed
    with Memory(context, draft) as memory:
        with memory.transaction():
            if origin:
                memory.set_local("origin", origin)
            for start in range(0, len(events), EVENTS_PER_MERGE):
                memory.merge(events[start : start + EVENTS_PER_MERGE])
        memory.database.empty_wal()  # closing would do it too, but would hide a full disk
        return _contents(memory)


def _keep(path: Path, file: BinaryIO, logged: bytes) -> Path:
    kept = next(name for number in count(1) if not (name := beside(path, f".damaged-{number}")).exists())
    kept.touch(mode=0o600)
    file.seek(0)
    try:
        with kept.open("wb") as copy:
            shutil.copyfileobj(file, copy)
            copy.flush()
            os.fsync(copy.fileno())
        if logged:
            beside(kept, "-wal").touch(mode=0o600)
            beside(kept, "-wal").write_bytes(logged)
    except OSError:
        _remove(kept, "", "-wal")
        raise
    return kept


def _remove(path: Path, *endings: str) -> None:
    for ending in endings:
        beside(path, ending).unlink(missing_ok=True)
