"""The `meaning` stage: incidents and insights that say the same in other words join the candidates."""

from incidentmind.analysis.case import Case
from incidentmind.tracing import Done, skipped


def recall_by_meaning(case: Case) -> Done:
    return skipped("recall.semantic is off")
