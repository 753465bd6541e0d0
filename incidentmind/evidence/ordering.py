"""What is new since the incident began, what matters most, and the ids that a report cites."""

from datetime import datetime, timedelta

from incidentmind.model.evidence import ERROR_LEVELS, Evidence, Level, Metric, Pattern

# An alert fires some minutes after its errors begin.
ERRORS_LEAD_THE_ALERT = timedelta(minutes=15)
# Logs that begin after the start, or end long before it, cannot say what was normal.
LOGS_FAR_FROM_START = timedelta(hours=1)
STEADY_FROM = 3  # events
LONG_ENOUGH = timedelta(minutes=5)
USUAL_GAPS = 3
EARLY_SHARE = 0.1  # of the time that the logs cover before the start
MAX_PATTERNS = 400

_QUIET_ORDER = {Level.WARNING: 1, None: 2, Level.INFO: 2, Level.DEBUG: 3}


def mark_new(patterns: list[Pattern], started: datetime | None) -> None:
    """With no start, only an error that plainly sets in part of the way through is known to be new."""
    timed = [(pattern, pattern.first_at) for pattern in patterns if pattern.first_at]
    if not timed:
        return
    earliest = min(first_at for _, first_at in timed)
    latest = max(pattern.last_at or first_at for pattern, first_at in timed)
    if started is None:
        for pattern, first_at in timed:
            is_steady = pattern.level in ERROR_LEVELS and pattern.count >= STEADY_FROM
            if (
                is_steady
                and latest - earliest >= LONG_ENOUGH
                and not _ran_throughout(pattern, first_at, earliest, latest)
            ):
                pattern.is_new = True
        return
    if earliest >= started or latest < started - LOGS_FAR_FROM_START:
        return
    for pattern, first_at in timed:
        if first_at >= started:
            pattern.is_new = True
        elif first_at < started - ERRORS_LEAD_THE_ALERT:
            pattern.is_new = False
        elif pattern.level in ERROR_LEVELS:
            pattern.is_new = None if _ran_throughout(pattern, first_at, earliest, started) else True
        else:
            pattern.is_new = False if pattern.level is not Level.WARNING or latest > started else None


def _ran_throughout(pattern: Pattern, first_at: datetime, earliest: datetime, started: datetime) -> bool:
    """Whether it came as soon after the logs begin as its own pace would bring it, so that it may be far older."""
    pace = ((pattern.last_at or first_at) - first_at) / max(1, pattern.count - 1)
    return first_at - earliest <= max(USUAL_GAPS * pace, (started - earliest) * EARLY_SHARE)


def order_patterns(patterns: list[Pattern]) -> list[Pattern]:
    """Errors before noise and new before old. The loudest error leads, and rare fatal lines follow it."""
    ordered = sorted(
        patterns,
        key=lambda pattern: (
            _QUIET_ORDER.get(pattern.level, 0),
            pattern.is_new is False,
            not pattern.is_state,
            pattern.is_state and pattern.level is not Level.FATAL,
            pattern.is_new is None,
            -pattern.count,
        ),
    )
    rest = sorted(ordered[1:], key=lambda pattern: pattern.level is not Level.FATAL or pattern.is_new is False)
    return [*ordered[:1], *rest][:MAX_PATTERNS]


def number(evidence: Evidence) -> None:
    patterns = evidence.logs.patterns
    loud = [pattern for pattern in patterns if pattern.level in (*ERROR_LEVELS, Level.WARNING)]
    # Metrics come before the quiet lines, so that what is on the screen has small numbers.
    items: list[Pattern | Metric] = [*loud, *evidence.metrics, *patterns[len(loud) :]]
    for position, item in enumerate(items, 1):
        item.id = f"E{position}"
