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
    verdicts = [_judge(boundary, today) for boundary in boundaries]
    if not verdicts:
        return Verdict(Transfer.TRANSFERABLE, [], [], past_suspected=False)
    verdicts.sort(key=lambda verdict: (WORST_FIRST.index(verdict.transfer), not verdict.past_suspected))
    worst = verdicts[0]
    notes = [note for verdict in verdicts if verdict.transfer is worst.transfer for note in verdict.notes]
    return worst._replace(notes=list(dict.fromkeys(notes)))


def _judge(boundary: Boundary, today: Conditions) -> Verdict:
    key, incidents = boundary.condition, boundary.incidents
    limit = f"{boundary.text} ({boundary.status}; {_listed(incidents)})"
    past = boundary.fails_when.holds(today)
    if past is None:
        known = f"is {show_value(today[key])}, which cannot be compared" if key in today else "is not known"
        note = f"{key} {known}, and this fix {limit}. Give it with --set {key}=VALUE."
        return Verdict(Transfer.PARTIAL, [note], incidents, past_suspected=False)
    now = f"{key} is {show_value(today[key])}"
    if past:
        suspected = boundary.status is BoundaryStatus.SUSPECTED
        transfer = Transfer.PARTIAL if suspected else Transfer.NON_TRANSFERABLE
        return Verdict(transfer, [f"{now}, and this fix {limit}."], incidents, past_suspected=suspected)
    if _is_untested(boundary, today[key]):
        note = f"{now}, where this fix is untested: it {limit}."
        return Verdict(Transfer.PARTIAL, [note], incidents, past_suspected=False)
    return Verdict(Transfer.TRANSFERABLE, [f"{now}, clear of the limit: this fix {limit}."], [], past_suspected=False)


def _is_untested(boundary: Boundary, value: Value) -> bool:
    """Whether a value short of the limit is also short of every success."""
    clause = boundary.fails_when
    worked = [point.value for point in boundary.successes if not clause.holds({clause.key: point.value})]
    if clause.op in ("=", "!="):
        # A person who named the failing values has spoken for the others too.
        return boundary.status is not BoundaryStatus.STATED and all(compare(value, other) != 0 for other in worked)
    return bool(worked) and compare(value, worked[0]) == (-1 if clause.op.startswith("<") else 1)


def _listed(incidents: list[str]) -> str:
    more = len(incidents) - SHOWN_INCIDENTS
    return ", ".join(incidents[:SHOWN_INCIDENTS]) + (f" and {more} more" if more > 0 else "")
