"""After an erasure, removes what is left of its text."""

from incidentmind.errors import StorageError
from incidentmind.memory.database import Database

UNSCRUBBED = "unscrubbed"  # a local key, set from an erasure until its text is gone


def scrub(database: Database) -> None:
    """Call it outside any transaction."""
    try:
        erasure = database.value("SELECT value FROM local WHERE key = ?", UNSCRUBBED)
        database.run("INSERT INTO entry_words (entry_words) VALUES ('rebuild')")
        database.scrub()
        # Another process may have erased more in the meantime, and that stays due.
        database.run("DELETE FROM local WHERE key = ? AND value = ?", UNSCRUBBED, erasure)
        is_gone = database.empty_wal()
    except StorageError as error:
        message = f"The incidents are erased, but traces of their text may remain. {error.message}"
        raise StorageError(message, "The next command that can write removes them.") from error
    if not is_gone:
        raise StorageError(
            "The incidents are erased, but another process keeps their text in the write-ahead log.",
            "It goes when that process ends.",
        )
