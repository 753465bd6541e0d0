"""The sentences that say why a fix is skipped, or carries over only in part."""

from collections.abc import Sequence

from incidentmind.learning.genomes import Experience
from incidentmind.model.skill import Genome
from incidentmind.model.words import counted

TOLD_FAILURES = 3


def failures_told(failures: Sequence[Experience], genome: Genome) -> str:
    """Incident, date and reason, the latest first."""
    told = [
        f"{each.incident.id} ({each.outcome.time:%Y-%m-%d})"
        + (f": {each.outcome.reason.rstrip('.')}" if each.outcome.reason else "")
        for each in failures[::-1][:TOLD_FAILURES]
    ]
    more = f"; and {len(failures) - len(told)} more" if len(failures) > len(told) else ""
    worked = len(genome.history) - len(failures)
    record = f"Worked {counted(worked, 'time')}, failed {counted(len(failures), 'time')}. " if worked else ""
    return f"{record}Failed on {'; '.join(told)}{more}."


def partial_notes(successes: Sequence[Experience]) -> list[str]:
    best = max(successes, key=lambda each: each.precedent.closeness)
    incident = best.incident
    if best.travelled:
        place = incident.culprit or incident.service or "another service"
        return [f"The symptoms carry over from {incident.id}, but it is confirmed only on {place}, not here."]
    return [f"Some symptoms carry over from {incident.id} and some do not, so check that the cause is the same."]
