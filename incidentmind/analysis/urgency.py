"""How urgent an incident is, and how long it is likely to take."""

import math
from collections.abc import Sequence
from itertools import groupby, pairwise
from statistics import median
from typing import NamedTuple

from incidentmind.analysis.case import Case
from incidentmind.model.evidence import Level, Metric
from incidentmind.model.incident import Incident
from incidentmind.model.report import Eta, Fix, Urgency
from incidentmind.rules.applicability import Precedent

SEVERITY_WORDS = {
    1: "p0 p1 sev0 sev1 critical crit fatal emergency emerg disaster page",
    2: "p2 sev2 error high major severe alarm",
    3: "p3 sev3 warning warn medium moderate average minor",
    4: "p4 p5 sev4 sev5 info information informational low none notice debug normal ok",
}
WIDE_FROM = 4  # places in trouble, or that depend on the one that is
TREND_POINTS = 4
TREND_SHARE = 0.25  # of the whole shift, made in the last few points
TAIL = 0.9
ONE_SAMPLE_SPREAD = 1.0  # one past time says little of the worst case, so its p90 is this much longer
MISS_FACTOR = 1.5  # an estimate that is out by less than this is taken as right
MISSES_IN_A_ROW = 2


def urgency_of(case: Case) -> Urgency:
    """The alert's severity, raised by one when the trouble is wide or still growing."""
    alert = case.evidence.alert
    if not case.is_troubled and not (alert and alert.firing):
        return Urgency.P4
    word = "".join(filter(str.isalnum, (case.header.severity or "").casefold())) if alert and alert.firing else ""
    stated = next((level for level, words in SEVERITY_WORDS.items() if word in words.split()), None)
    crashed = any(each.level is Level.FATAL and each.is_new is not False for each in case.evidence.logs.patterns)
    level = stated or (2 if crashed else 3)
    if _blast_radius(case) >= WIDE_FROM or any(map(_is_worsening, case.evidence.metrics[:3])):
        level -= 1
    return Urgency(f"P{max(1, level)}")


def _blast_radius(case: Case) -> int:
    dependants = case.graph.above(case.signature.focus) if case.graph and case.signature.focus else set()
    return len(case.troubled_places | dependants) if case.is_troubled else 0


def _is_worsening(metric: Metric) -> bool:
    points = [point for point in metric.spark if point is not None][-TREND_POINTS:]
    if not metric.score or metric.before is None or len(points) < TREND_POINTS:
        return False
    steps = [(later - earlier) / (metric.now - metric.before or 1) for earlier, later in pairwise(points)]
    return min(steps) > 0 and min(sum(steps), 2 * sum(steps) - 2 * max(steps)) >= TREND_SHARE


class Timing(NamedTuple):
    """One past incident's whole time to fix, beside what had been expected."""

    minutes: float
    expected: float | None
    first_try: bool  # no time went on fixes that failed

    @property
    def miss(self) -> int:
        """1 where it took much longer than expected, -1 where much less, else 0."""
        if not self.expected:
            return 0
        return (self.minutes > self.expected * MISS_FACTOR) - (self.minutes < self.expected / MISS_FACTOR)


def time_to_fix(applicable: Sequence[Precedent], fixes: Sequence[Fix]) -> Eta | None:
    """From the incidents that the leading fix resolved, else from the most applicable that have a time."""
    resolved = timings([each for each in applicable if fixes and each.incident.id in fixes[0].incidents])
    if not (known := resolved or timings(applicable)):
        return None
    # Whoever follows the advice is spared the fixes that failed last time, though the worst case keeps them.
    usual = current([each for each in known if each.first_try and resolved] or known)
    middle = median(each.minutes for each in usual)
    overruns = [each.minutes / each.expected for each in usual[MISSES_IN_A_ROW:] if each.expected]
    tails = (_tail([each.minutes for each in current(known)]), middle * _tail(overruns or [1.0]))
    return Eta(p50=round(middle, 3), p90=round(max(*tails, middle * (1 + ONE_SAMPLE_SPREAD / len(usual))), 3))


def timings(precedents: Sequence[Precedent]) -> list[Timing]:
    """Of the most applicable incidents that have a time, oldest first."""
    timed = [(each, timing) for each in precedents if (timing := _timing(each.incident))]
    best = max((each.weight for each, _ in timed), default=0)
    timed.sort(key=lambda pair: (pair[0].incident.opened_at, pair[0].incident.id))
    return [timing for each, timing in timed if each.weight == best]


def current(history: Sequence[Timing]) -> Sequence[Timing]:
    """Estimates that keep missing the same way mean that things have changed, so older times are dropped.

    Scaling by past error would count each time twice, and overshoot.
    """
    start = 0
    for miss, run in groupby(enumerate(history), key=lambda pair: pair[1].miss):
        positions = [position for position, _ in run]
        if miss and len(positions) >= MISSES_IN_A_ROW:
            start = positions[-MISSES_IN_A_ROW]
    return history[start:]


def _tail(values: list[float]) -> float:
    return sorted(values)[math.ceil(TAIL * len(values)) - 1]


def _timing(incident: Incident) -> Timing | None:
    told = [(each.minutes, each.expected_minutes) for each in incident.confirmations]
    told += [(each.minutes, None) for each in incident.outcomes if each.confirmed]
    first_try = not incident.failures
    return next((Timing(minutes, expected, first_try) for minutes, expected in told if minutes is not None), None)
