"""A cause's profile: what most of its incidents show, and how well today fits it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from incidentmind.learning.places import counterpart
from incidentmind.model.incident import Confirmation
from incidentmind.rules.applicability import Precedent, Today

FURTHER_INCIDENTS = (1.0, 0.5, 0.25)


@dataclass(frozen=True)
class Profile:
    """The applicable incidents of one fault, the closest first."""

    precedents: list[Precedent]
    confirmation: Confirmation
    culprit: str | None  # today's, if this is the fault
    fit: float


def profiles_of(applicable: Sequence[Precedent], today: Today) -> list[Profile]:
    """Best fit first."""
    by_fault: defaultdict[str, list[Precedent]] = defaultdict(list)
    for precedent in applicable:
        by_fault[precedent.incident.confirmations[0].fault].append(precedent)
    profiles = []
    for precedents in by_fault.values():
        closest = precedents[0].incident
        shares = list(zip(FURTHER_INCIDENTS, precedents, strict=False))
        fit = sum(share * each.score for share, each in shares) / sum(share for share, _ in shares)
        profiles.append(Profile(precedents, closest.confirmations[0], counterpart(closest, today), fit))
    return sorted(profiles, key=lambda profile: -profile.fit)
