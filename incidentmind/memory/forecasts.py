"""Whether a hypothesis turned out right."""

from incidentmind.model.incident import Confirmation, fold_text
from incidentmind.model.report import Forecast, Origin
from incidentmind.model.words import SAME_CAUSE_OVERLAP, overlap


def was_right(forecast: Forecast, truth: Confirmation) -> bool | None:
    """None where the confirmation says too little to tell: a cause in other words may be the same cause."""
    if truth.culprit and forecast.culprit and truth.culprit.casefold() != forecast.culprit.casefold():
        return False
    if truth.kind and forecast.kind and fold_text(truth.kind) == fold_text(forecast.kind):
        return True
    if truth.kind and forecast.kind and forecast.source is Origin.MEMORY:
        return False  # both are the team's own labels
    if (
        fold_text(truth.cause) == fold_text(forecast.cause)
        or overlap(truth.cause, forecast.cause) >= SAME_CAUSE_OVERLAP
    ):
        return True
    return False if truth.kind else None
