"""The `team` stage: what teammates have recorded arrives before recall."""

from incidentmind.analysis.case import Case
from incidentmind.tracing import Done, skipped


def consult_team(case: Case) -> Done:
    return skipped("no server configured")
