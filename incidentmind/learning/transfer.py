"""Judges whether a fix carries over to today's conditions."""

from collections.abc import Iterable
from typing import NamedTuple

from incidentmind.model.boundary import Boundary, BoundaryStatus, Transfer
from incidentmind.model.conditions import Conditions, Value, compare, show_value

SHOWN_INCIDENTS = 3
WORST_FIRST = (Transfer.NON_TRANSFERABLE, Transfer.PARTIAL, Transfer.TRANSFERABLE)


class Verdict(NamedTuple):
    transfer: Transfer
    notes: list[str]
    incidents: list[str]
    past_suspected: bool


def judge_transfer(boundaries: Iterable[Boundary], today: Conditions) -> Verdict:
    """The worst verdict of any boundary, with the notes that lead to it."""
    verdicts = [_judge(boundary, today) for boundary in boundaries if _bears_on(boundary, today)]
    if not verdicts:
        return Verdict(Transfer.TRANSFERABLE, [], [], past_suspected=False)
    verdicts.sort(key=lambda verdict: (WORST_FIRST.index(verdict.transfer), not verdict.past_suspected))
    worst = verdicts[0]
    notes = [note for verdict in verdicts if verdict.transfer is worst.transfer for note in verdict.notes]
    return worst._replace(notes=list(dict.fromkeys(notes)))


def _bears_on(boundary: Boundary, today: Conditions) -> bool:
    """An accepted limit on a condition that no success recorded must not make every later incident ask for it."""
    return boundary.status is not BoundaryStatus.ACCEPTED or bool(boundary.successes) or boundary.condition in today


def _judge(boundary: Boundary, today: Conditions) -> Verdict:
    key, incidents = boundary.condition, boundary.incidents
    limit = f"{boundary.text} ({grounds(boundary)})"
    past = boundary.fails_when.holds(today)
    if past is None:
        known = f"is {show_value(today[key])}, which cannot be compared" if key in today else "is not known"
        how = "in the limit's unit, " if key in today else ""
        note = f"{key} {known}, and this fix {limit}. Give it {how}with --set {key}=VALUE."
        return Verdict(Transfer.PARTIAL, [note], incidents, past_suspected=False)
    now = f"{key} is {show_value(today[key])}"
    if past:
        transfer = Transfer.NON_TRANSFERABLE if boundary.is_firm else Transfer.PARTIAL
        return Verdict(transfer, [f"{now}, and this fix {limit}."], incidents, past_suspected=not boundary.is_firm)
    if _is_untested(boundary, today[key]):
        note = f"{now}, where this fix is untested: it {limit}."
        return Verdict(Transfer.PARTIAL, [note], incidents, past_suspected=False)
    return Verdict(Transfer.TRANSFERABLE, [f"{now}, clear of the limit: this fix {limit}."], [], past_suspected=False)


def _is_untested(boundary: Boundary, value: Value) -> bool:
    """Whether a value short of the limit is also short of every success."""
    clause = boundary.fails_when
    worked = boundary.safe_values
    if clause.op in ("=", "!="):
        # A person who named the failing values has spoken for the others too.
        is_learned = boundary.chance is not None
        return is_learned and all(compare(value, other) != 0 for other in worked)
    return bool(worked) and compare(value, worked[0]) == (-1 if clause.op.startswith("<") else 1)


def grounds(boundary: Boundary) -> str:
    """How firm a boundary is, and the incidents that set it."""
    if boundary.status is BoundaryStatus.ACCEPTED:
        return "accepted from a challenge"
    shown, more = boundary.incidents[:SHOWN_INCIDENTS], boundary.incidents[SHOWN_INCIDENTS:]
    return f"{boundary.status}; {', '.join(shown)}" + (f" and {len(more)} more" if more else "")
