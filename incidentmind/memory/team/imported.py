"""One imported event, as two machines wrote it.

Its id comes from the row alone. But a row with no date takes the day of its import, and the evidence is read with that
machine's catalog. The bank holds one document for the id, so every machine takes that one.
"""

from collections import defaultdict
from collections.abc import Iterable

from incidentmind.memory.store import Memory, key_of
from incidentmind.model.events import Event, Observed

IMPORTER = "import"  # the author and the origin of what `import` makes of a past incident


def adopt(memory: Memory, pulled: Iterable[Event]) -> None:
    """Call it inside a transaction. What a row says is never replaced."""
    theirs = {event.id: event for event in pulled if event.origin == IMPORTER}
    by_key: defaultdict[str, list[Event]] = defaultdict(list)
    for ours in memory.events_named(theirs):
        if ours.incident and ours != theirs[ours.id] and _told(ours) == _told(theirs[ours.id]):
            by_key[key_of(ours.incident)].append(theirs[ours.id])
    for key, events in by_key.items():
        before = memory.events(key)
        memory.database.run_many(
            "UPDATE events SET clock = ?, body = ? WHERE id = ?",
            [(event.clock, event.model_dump_json(), event.id) for event in events],
        )
        memory._reindex(key, before, memory.events(key))


def _told(event: Event) -> tuple[object, ...]:
    data = None if event.type == Observed.event_type else event.data
    return event.type, key_of(event.incident or ""), event.author, event.origin, event.cites, data
