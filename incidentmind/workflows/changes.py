"""Keeps what a record changed, since later outcomes would give another answer."""

from collections.abc import Sequence

from incidentmind.memory.store import Memory
from incidentmind.model.change import Changed
from incidentmind.model.events import Event
from incidentmind.model.skill import Genome


def record_changes(memory: Memory, event: Event, lines: list[str], genomes: Sequence[Genome]) -> None:
    """It is an event of its own, so that erasing an incident that the lines quote leaves `event` standing."""
    if lines:
        quoted = [genome for genome in genomes if any(line.startswith(genome.fix) for line in lines)]
        cited = {tried.incident for genome in quoted for tried in genome.history if tried.incident != event.incident}
        memory.record(event.incident, Changed(by=event.id, lines=lines), cites=sorted(cited))
