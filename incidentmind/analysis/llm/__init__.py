from incidentmind.analysis.case import Case
from incidentmind.tracing import Done, skipped


def consult(case: Case) -> Done:
    return skipped("no model configured")
