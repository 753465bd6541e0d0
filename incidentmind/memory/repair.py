"""Checks a memory's file, and rebuilds its indexes from the log."""

from incidentmind.config.context import Context
from incidentmind.errors import StorageError
from incidentmind.memory.store import Memory
from incidentmind.model.words import counted
from incidentmind.tracing import Done, empty, ok


def check_and_repair(context: Context) -> Done:
    path = context.memory_file
    if not path.exists():
        return empty(f"nothing recorded yet; it will be {path}")
    with Memory.open(context) as memory:
        if (problem := memory.database.value("PRAGMA integrity_check(1)")) != "ok":
            raise StorageError(f"The memory {path} is damaged: {problem}.", "Move it aside, then `import` an export.")
        memory.rebuild()
        events, incidents = (
            memory.database.value(f"SELECT count(*) FROM {table}") for table in ("events", "incidents")
        )
    return ok(f"{path}: intact, {counted(incidents, 'incident')} in {counted(events, 'event')}; indexes rebuilt")
