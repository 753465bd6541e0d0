"""Scores answers against the truth."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from incidentmind.model.base import Record
from incidentmind.model.report import Hypothesis, Report
from incidentmind.model.words import overlap
from incidentmind.workflows.cases import Truth

BINS = 5
SURE_FROM = 0.7
CURVE_POINTS = 5
SAME_WORDS = 0.5


class Mark(NamedTuple):
    top1: bool
    top3: bool
    kind: bool
    kind_seen: bool | None  # None where that kind had not come up before
    repeat: bool | None  # None where that incident had not
    named: bool  # some hypothesis has the culprit, and the kind or the words for it
    confidence: float
    right: bool  # the first hypothesis has both the culprit and the kind


class Figures(Record):
    cases: int
    top1: float | None
    top3: float | None
    kind: float | None
    kind_seen: float | None
    repeat: float | None
    named: float | None
    ece: float
    sure: float | None
    sure_right: float | None


class CurvePoint(Record):
    first: int
    last: int
    top1: float | None
    top1_without_memory: float | None
    kind: float | None


class CalibrationBin(Record):
    low: float
    high: float
    cases: int
    confidence: float
    right: float | None


class Effect(Record):
    """How often memory changed the first suspect or the kind."""

    better: int
    worse: int
    culprit_better: int
    culprit_worse: int


def mark(report: Report, truth: Truth, earlier: dict[str, Truth]) -> Mark:
    suspects = [suspect.service for suspect in report.suspects]
    first = next(iter(report.hypotheses), None)
    recalled = earlier.get(report.memory.incidents[0].id) if report.memory.incidents else None
    kind = first is not None and first.kind == truth.fault
    is_repeat = any(each.cause == truth.cause for each in earlier.values())
    return Mark(
        top1=truth.service in suspects[:1],
        top3=truth.service in suspects[:3],
        kind=kind,
        kind_seen=kind if any(each.fault == truth.fault for each in earlier.values()) else None,
        repeat=(recalled is not None and recalled.cause == truth.cause) if is_repeat else None,
        named=any(_names(each, truth) for each in report.hypotheses),
        confidence=first.confidence if first else 0.0,
        right=kind and first is not None and first.culprit == truth.service,
    )


def _names(hypothesis: Hypothesis, truth: Truth) -> bool:
    """A model gives no kind, so its cause is compared with the words of the true one."""
    said = overlap(hypothesis.cause, re.sub(r"[_/-]", " ", truth.fault)) >= SAME_WORDS
    return hypothesis.culprit == truth.service and (hypothesis.kind == truth.fault or said)


def figures(marks: Sequence[Mark]) -> Figures:
    gaps = (abs(sum(each.confidence - each.right for each in group)) for group in _bins(marks))
    return Figures(
        cases=len(marks),
        top1=_share(each.top1 for each in marks),
        top3=_share(each.top3 for each in marks),
        kind=_share(each.kind for each in marks),
        kind_seen=_share(each.kind_seen for each in marks),
        repeat=_share(each.repeat for each in marks),
        named=_share(each.named for each in marks),
        ece=round(sum(gaps) / len(marks), 3),
        sure=_share(each.confidence >= SURE_FROM for each in marks),
        sure_right=_share(each.right for each in marks if each.confidence >= SURE_FROM),
    )


def learning_curve(marks: Sequence[Mark], cold: Sequence[Mark]) -> list[CurvePoint]:
    size = -(-len(marks) // CURVE_POINTS)
    return [
        CurvePoint(
            first=start + 1,
            last=min(start + size, len(marks)),
            top1=_share(each.top1 for each in marks[start : start + size]),
            top1_without_memory=_share(each.top1 for each in cold[start : start + size]),
            kind=_share(each.kind for each in marks[start : start + size]),
        )
        for start in range(0, len(marks), size)
    ]


def calibration(marks: Sequence[Mark]) -> list[CalibrationBin]:
    return [
        CalibrationBin(
            low=position / BINS,
            high=(position + 1) / BINS,
            cases=len(group),
            confidence=round(sum(each.confidence for each in group) / len(group), 3),
            right=_share(each.right for each in group),
        )
        for position, group in enumerate(_bins(marks))
        if group
    ]


def effect(marks: Sequence[Mark], cold: Sequence[Mark]) -> Effect:
    pairs = list(zip(marks, cold, strict=True))
    return Effect(
        better=sum((warm.top1, warm.kind) > (other.top1, other.kind) for warm, other in pairs),
        worse=sum((warm.top1, warm.kind) < (other.top1, other.kind) for warm, other in pairs),
        culprit_better=sum(warm.top1 > other.top1 for warm, other in pairs),
        culprit_worse=sum(warm.top1 < other.top1 for warm, other in pairs),
    )


def _bins(marks: Sequence[Mark]) -> list[list[Mark]]:
    return [[each for each in marks if min(int(each.confidence * BINS), BINS - 1) == n] for n in range(BINS)]


def _share(flags: Iterable[bool | None]) -> float | None:
    counted = [flag for flag in flags if flag is not None]
    return round(sum(counted) / len(counted), 3) if counted else None
