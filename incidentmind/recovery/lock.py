"""One `apply` at a time on a memory."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, timedelta

from incidentmind.errors import RefusedError, StorageError
from incidentmind.memory.attempts import recent_attempts
from incidentmind.memory.store import Memory

HOLDER_BYTES = 400


@contextmanager
def sole_applier(memory: Memory) -> Iterator[None]:
    """The system drops the lock when its process dies, so none is ever left stale."""
    context = memory.context
    path = context.memory_file.with_suffix(".lock")
    try:
        lock = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    except OSError as error:
        raise StorageError(f"{path} could not be opened: {error.strerror}.", "Nothing was run.") from error
    try:
        _take(lock, f"{context.author}, since {context.clock():%H:%M:%S} UTC")
        _refuse_beside_a_teammate(memory)
        yield
    finally:
        os.close(lock)


def _take(lock: int, holder: str) -> None:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        os.ftruncate(lock, 0)
        os.write(lock, holder.encode(errors="replace"))
    except BlockingIOError:
        other = os.read(lock, HOLDER_BYTES).decode(errors="replace") or "starting now"
        raise RefusedError(f"Another apply is under way on this memory ({other}).", "Wait for it to end.") from None
    except OSError as error:
        raise StorageError(f"The memory could not be locked: {error.strerror}.", "Nothing was run.") from error


def _refuse_beside_a_teammate(memory: Memory) -> None:
    """A run from another copy of a shared memory holds no lock here, but its intent may have arrived."""
    now, here = memory.context.clock(), memory.local("origin")
    for attempt in recent_attempts(memory):
        age = (now - attempt.time).total_seconds()
        if not attempt.finished and attempt.origin != here and abs(age) < attempt.limit_seconds:
            ends = (now + timedelta(seconds=attempt.limit_seconds - age)).astimezone(UTC)
            raise RefusedError(
                f"{attempt.author} is applying {attempt.fix!r}, and has not finished.",
                f"Wait for it to end. It counts as abandoned at {ends:%H:%M:%S} UTC.",
            )
