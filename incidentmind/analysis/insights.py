from incidentmind.analysis.case import Case
from incidentmind.tracing import Done, empty


def show_insights(case: Case) -> Done:
    return empty("none applies")
