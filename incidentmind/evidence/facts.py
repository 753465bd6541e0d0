"""Splits evidence into facts, each a what and a where, weighed by how much it tells."""

import math
import re
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping

from incidentmind.evidence.labels import SERVICE_NAME
from incidentmind.evidence.ordering import STEADY_FROM
from incidentmind.evidence.places import PlaceNames
from incidentmind.evidence.senses import Sense, sense_of, topics
from incidentmind.model.evidence import ALERT_ID, ERROR_LEVELS, Alert, Evidence, Level, Metric, Pattern
from incidentmind.model.signature import MAX_FACTS, Channel, Fact
from incidentmind.model.words import shorten, telling_words

LOG_WEIGHTS = {Level.FATAL: 0.9, Level.ERROR: 0.8, Level.WARNING: 0.3, None: 0.06, Level.INFO: 0.06, Level.DEBUG: 0.03}
STATE_WEIGHTS = {Level.FATAL: 1.0, Level.ERROR: 0.8, Level.WARNING: 0.6}
ALREADY_THERE = 0.3  # what is left of the weight of a line that was logged before the incident began
MAYBE_THERE = 0.65  # and of one that was logged from the moment that the logs begin, shortly before it
RAREST = 0.6  # what is left of an error's weight when it is seen once beside a flood
SHIFT_AS_LOUD_AS = 20  # errors, so that a stray one elsewhere does not rival a metric that moved
PEER_DISCOUNT = 0.3
ALERT_WEIGHT = 0.6
GENERIC_ALERT_WEIGHT = 0.05
AT_LIMIT_WEIGHT = 0.7
STILL_SHARE = 0.95  # of its level now, for a metric that was as full before
LARGEST_SHIFT_WEIGHT = 0.8
CLEAR_SHIFT = 10.0  # a score from which a shift is beyond doubt
HUGE_SHIFT = 200.0
SENSE_SHARES = {Sense.BUSIER: 0.7, Sense.QUIETER: 0.6, Sense.BETTER: 0.35}
HOST_WIDE_SHARE = 0.7  # a host's metric moves for every service on it
MAX_METRIC_FACTS = 70
WHAT_LENGTH = 240


def facts_in(evidence: Evidence, service: str | None, signs: Mapping[str, str]) -> list[Fact]:
    """Weightiest first. `service` is the one that alerted, and the place of whatever has no other.

    `signs` gives, by the id of the evidence, the failure mode that it plainly shows.
    """
    names = PlaceNames(evidence)
    facts = [*_pattern_facts(evidence, names, service, signs), *_metric_facts(evidence.metrics, service)]
    distinct: dict[tuple[str, str | None], Fact] = {}
    for fact in sorted(facts, key=lambda fact: -fact.weight):
        distinct.setdefault((fact.what, fact.where), fact)
    facts = list(distinct.values())
    _discount_shared(facts)
    if evidence.alert and evidence.alert.firing:
        facts.append(_alert_fact(evidence.alert, names, service))
    for fact in facts:
        fact.sign_of = signs.get(fact.evidence)
    return sorted(facts, key=lambda fact: -fact.weight)[:MAX_FACTS]


def channels_in(evidence: Evidence) -> list[Channel]:
    seen = {
        Channel.ALERT: evidence.alert,
        Channel.LOGS: evidence.logs.events,
        Channel.STATE: evidence.objects,
        Channel.METRICS: evidence.metrics,
    }
    return [channel for channel, present in seen.items() if present]


def _alert_fact(alert: Alert, names: PlaceNames, service: str | None) -> Fact:
    text = f"{alert.title} {alert.text}"
    without_values = re.sub(r"(?<![^\s(=:])[\w.:/%-]*+(?<=\w)", _unless_value, shorten(text, 4 * WHAT_LENGTH))
    what = shorten(names.masked(re.sub(SERVICE_NAME, "<*>", without_values)), WHAT_LENGTH)
    return Fact(
        what=what,
        where=service or next(iter(names.named_in(text)), None),
        channel=Channel.ALERT,
        weight=ALERT_WEIGHT if telling_words(what) else GENERIC_ALERT_WEIGHT,
        evidence=ALERT_ID,
    )


def _unless_value(token: re.Match[str]) -> str:
    """Addresses, paths and anything with a digit differ from one firing to the next."""
    return "<*>" if re.search(r"\d|://|^/|\w\.\w+\.\w", token[0]) else token[0]


def _pattern_facts(evidence: Evidence, names: PlaceNames, service: str | None, signs: Container[str]) -> Iterator[Fact]:
    patterns = evidence.logs.patterns
    counts = [pattern.count for pattern in patterns if pattern.level in ERROR_LEVELS]
    loudest = max([*counts, SHIFT_AS_LOUD_AS if any(metric.score for metric in evidence.metrics) else 1])
    spans_start = any(pattern.is_new is not None for pattern in patterns)
    for pattern in patterns:
        if pattern.level is None and pattern.id in signs:  # an error pasted without its level
            pattern = pattern.model_copy(update={"level": Level.ERROR})
        weight = _weight(pattern, loudest)
        if spans_start and pattern.is_new is None and pattern.first_at and pattern.count >= STEADY_FROM:
            weight *= MAYBE_THERE
        if not weight:
            continue
        where = pattern.service or service
        is_trouble = not pattern.is_state and pattern.level in (*ERROR_LEVELS, Level.WARNING)
        others = [place for place in names.named_in(pattern.example) if place != where] if is_trouble else []
        yield Fact(
            what=shorten(names.masked(pattern.template), WHAT_LENGTH),
            where=where,
            channel=Channel.STATE if pattern.is_state else Channel.LOGS,
            weight=weight,
            blames=others[-1] if others else None,  # a chain of errors ends at its origin
            frames=pattern.frames,
            evidence=pattern.id,
        )


def _weight(pattern: Pattern, loudest: int) -> float:
    if pattern.is_state:
        return STATE_WEIGHTS.get(pattern.level or Level.INFO, 0.0)
    weight = LOG_WEIGHTS[pattern.level]
    if pattern.level is Level.ERROR:
        weight *= RAREST + (1 - RAREST) * math.log1p(pattern.count) / math.log1p(loudest)
    return weight * ALREADY_THERE if pattern.is_new is False else weight


def _metric_facts(metrics: list[Metric], service: str | None) -> list[Fact]:
    sizes = [(_size(metric), metric) for metric in metrics if metric.score]
    largest = max([math.log1p(CLEAR_SHIFT), *(size for size, _ in sizes)])
    changes = [
        (_at_limit_weight(metric, bool(sizes)), "at its limit", metric)
        for metric in metrics
        if metric.limit is not None
    ]
    changes += [(LARGEST_SHIFT_WEIGHT * size / largest, "up" if each.rose else "down", each) for size, each in sizes]
    return [
        Fact(
            what=f"{_general_name(metric)} {change}",
            where=metric.service or service,
            channel=Channel.METRICS,
            weight=weight,
            evidence=metric.id,
        )
        for weight, change, metric in sorted(changes, key=lambda change: -change[0])[:MAX_METRIC_FACTS]
    ]


def _at_limit_weight(metric: Metric, others_moved: bool) -> float:
    """What was just as full while all was well is a condition of the incident, and hardly a symptom of it."""
    was_full = metric.before is not None and not metric.score and metric.before >= STILL_SHARE * metric.now
    return AT_LIMIT_WEIGHT * (ALREADY_THERE if was_full and others_moved else 1.0)


def _size(metric: Metric) -> float:
    shared = HOST_WIDE_SHARE if "host" in topics(metric.bare_name) else 1.0
    return (
        math.log1p(min(metric.score, HUGE_SHIFT)) * SENSE_SHARES.get(sense_of(metric.name, metric.rose), 1.0) * shared
    )


def _general_name(metric: Metric) -> str:
    status = re.search(r'(?:code|status)="(\d)\w\w"', metric.name)
    return f"{metric.bare_name} {status[1]}xx" if status else metric.bare_name


def _discount_shared(facts: list[Fact]) -> None:
    """What many peers show as loudly is less telling than what one alone shows."""
    peers = defaultdict(list)
    for fact in facts:
        peers[fact.what].append(fact.weight)
    for fact in facts:
        as_loud = sum(min(1.0, weight / fact.weight) ** 4 for weight in peers[fact.what])
        fact.weight = round(fact.weight / (1 + PEER_DISCOUNT * math.log(as_loud)), 3)
