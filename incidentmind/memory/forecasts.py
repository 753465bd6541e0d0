"""What was forecast for an incident, and whether it turned out right."""

from pydantic import ValidationError

from incidentmind.model.events import Confirmed, Event
from incidentmind.model.incident import Confirmation, fold_text
from incidentmind.model.report import Decided, Forecast, Origin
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


def last_forecast(events: list[Event]) -> Forecast | None:
    """The last hypothesis that was put forward before anyone confirmed the cause."""
    forecast = None
    for event in sorted(events, key=lambda event: event.order):
        if event.type == Confirmed.event_type:
            try:
                return Forecast.model_validate(forecast) if forecast else None
            except ValidationError:
                return None
        if event.type == Decided.event_type:
            forecast = event.data.get("forecast") or forecast
    return None
