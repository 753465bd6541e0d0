"""What this home last showed for an incident, so that a fix can be named by its rank."""

from incidentmind.memory.store import SHOWN, Memory, key_of
from incidentmind.model.base import Record
from incidentmind.model.report import Fix, Hypothesis, Report


class Shown(Record):
    fixes: list[Fix]
    hypotheses: list[Hypothesis]
    expected_minutes: float | None = None
    cites: list[str]  # it goes when any of these is erased


def remember_shown(memory: Memory, report: Report) -> None:
    shown = Shown(
        fixes=report.fixes,
        hypotheses=report.hypotheses,
        expected_minutes=report.eta_minutes.p50 if report.eta_minutes else None,
        cites=[key_of(incident) for incident in (report.incident.id, *report.cited_incidents)],
    )
    memory.set_local(SHOWN + key_of(report.incident.id), shown.model_dump(mode="json", exclude_defaults=True))


def last_shown(memory: Memory, incident: str) -> Shown | None:
    stored = memory.local(SHOWN + key_of(incident))
    return Shown.model_validate(stored) if stored else None
