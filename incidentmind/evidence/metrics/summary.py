"""Turns series into what the report shows of them."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from itertools import compress, pairwise
from math import isfinite

from incidentmind.evidence.metrics.ceilings import Ceilings
from incidentmind.evidence.metrics.counters import is_counter, rates
from incidentmind.evidence.metrics.series import Series
from incidentmind.evidence.metrics.shifts import find_shift
from incidentmind.model.evidence import Metric

SPARK_POINTS = 16
SIGNIFICANT_DIGITS = 10  # drops the dust of float arithmetic


def summarise(series: Sequence[Series], started: datetime | None) -> list[Metric]:
    """One metric for each series that has a sample: the largest shift first, then those at their limit."""
    names = {one.name for one in series}
    ceilings = Ceilings(series)
    metrics = [
        metric
        for one, name in zip(series, _display_names(series), strict=True)
        if (metric := _summarise_one(one, name, started, names, ceilings))
    ]
    return sorted(metrics, key=lambda metric: (-metric.score, metric.limit is None))


def _summarise_one(
    series: Series, name: str, started: datetime | None, names: set[str], ceilings: Ceilings
) -> Metric | None:
    drawn = list(series.values)
    times, values = _without_gaps(series.times, drawn)
    is_rate = False
    if len(values) > 1 and is_counter(series, values, names):
        ends, per_second = rates(times, values)
        if is_rate := any(map(isfinite, per_second)):
            drawn = per_second
            times, values = _without_gaps(ends, per_second)
    if not values:
        return None
    before, now, score = find_shift(values, bisect_left(times, started.timestamp()) if started else None)
    return Metric(
        service=series.service,
        name=name,
        before=None if before is None else _rounded(before),
        now=_rounded(now),
        score=round(score, 2),
        limit=None if is_rate else ceilings.reached(series, max(now, values[-1])),
        is_rate=is_rate,
        spark=_spark(drawn) if len(values) > 1 else [],
    )


def _without_gaps(times: Sequence[float], values: list[float]) -> tuple[Sequence[float], list[float]]:
    if isfinite(sum(values)):
        return times, values
    present = list(map(isfinite, values))
    return list(compress(times, present)), list(compress(values, present))


def _rounded(value: float) -> float:
    rounded = float(f"{value:.{SIGNIFICANT_DIGITS}g}")
    return rounded if isfinite(rounded) and not value.is_integer() else value


def _spark(values: list[float]) -> list[float | None]:
    """The mean of each bucket, None where it has no sample."""
    count = min(SPARK_POINTS, len(values))
    means: list[float | None] = []
    for start, end in pairwise([len(values) * bucket // count for bucket in range(count + 1)]):
        mean = sum(values[start:end]) / (end - start)
        if not isfinite(mean) and (present := list(filter(isfinite, values[start:end]))):
            mean = sum(present) / len(present)
        means.append(mean if isfinite(mean) else None)
    return means


def _display_names(series: Sequence[Series]) -> list[str]:
    """Each name with the labels that tell it from the others of its name and service."""
    families: defaultdict[tuple[str | None, str], list[Series]] = defaultdict(list)
    for one in series:
        families[one.service, one.name].append(one)
    telling = {key: _telling_labels(family) for key, family in families.items()}
    names = []
    for one in series:
        shown = telling[one.service, one.name]
        labels = ",".join(f'{label}="{value}"' for label, value in sorted(one.labels.items()) if label in shown)
        names.append(f"{one.name}{{{labels}}}" if labels else one.name)
    return names


def _telling_labels(family: list[Series]) -> set[str]:
    shared = set(family[0].labels.items()).intersection(*(one.labels.items() for one in family))
    return {label for one in family for label, value in one.labels.items() if (label, value) not in shared}
