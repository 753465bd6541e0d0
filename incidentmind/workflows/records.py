"""Reading memory: `show` and `recall`."""

from collections.abc import Sequence

from pydantic import Field

from incidentmind.evidence import typed
from incidentmind.memory.lookup import EntryType, Hit, find_incident, search
from incidentmind.memory.store import Memory
from incidentmind.model.base import Record
from incidentmind.model.events import Event
from incidentmind.model.incident import Incident
from incidentmind.model.report import Report, Step


class Dossier(Record):
    incident: Incident
    report: Report | None  # the latest, as it was shown
    events: list[Event]  # the audit trail, withdrawn events included


class Recalled(Record):
    results: list[Hit]
    trace: list[Step] = Field(default_factory=list)
    warnings: list[str] = Field(default_factory=list)


def show(memory: Memory, incident: str) -> Dossier:
    found = find_incident(memory, incident)
    decisions = memory.decisions(found.id)
    return Dossier(
        incident=found, report=decisions[-1][1].report if decisions else None, events=memory.events(found.id)
    )


def recall(
    memory: Memory, query: str, *, service: str | None, tags: Sequence[str], entry_type: EntryType | None, limit: int
) -> Recalled:
    query = typed.note(query, "The query")
    service, tags = typed.name(service, "--service"), [typed.note(tag, "--tag") for tag in tags]
    return Recalled(results=search(memory, query, service=service, tags=tags, entry_type=entry_type, limit=limit))
