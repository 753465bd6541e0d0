"""Pairs a series that measures use with the sibling that gives its limit."""

import re
from collections.abc import Iterator, Sequence
from math import isfinite

from incidentmind.evidence.metrics.series import Series

FULL_FROM = 0.95
UNRELATED_FROM = 1.5  # use that is far above a "limit" was never bound by it
MAX_LABEL_SETS = 8

USE_WORDS = frozenset(
    {"inuse", "used", "usage", "active", "open", "busy", "current", "checkedout", "acquired", "workingset"}
    | {"connected", "depth", "length"}
)
HARD_LIMIT_WORDS = ("max", "maximum", "limit", "limits", "quota", "capacity")
LIMIT_WORDS = (*HARD_LIMIT_WORDS, "size", "total")  # the best first
FILLER_WORDS = frozenset({"spec", "config", "count", "num"})
# With no word for use, `x` beside `x_max` is mostly a mean beside a peak. These are bounded things.
BOUNDED_WORDS = frozenset({"connections", "conns", "clients", "workers", "threads", "replicas"})
# Exporters whose two names have too little in common.
LIMIT_NAMES = {
    "pg_stat_activity_count": "pg_settings_max_connections",
    "pg_stat_database_numbackends": "pg_settings_max_connections",
    "mysql_global_status_threads_connected": "mysql_global_variables_max_connections",
    "redis_connected_clients": "redis_config_maxclients",
    "go_sql_in_use_connections": "go_sql_max_open_connections",
    "node_filefd_allocated": "node_filefd_maximum",
    "node_nf_conntrack_entries": "node_nf_conntrack_entries_limit",
}

_Subject = str | frozenset[str]


class Ceilings:
    """The limits that a set of series state."""

    def __init__(self, series: Sequence[Series]) -> None:
        # By service, subject and limit word; then by the names of the labels; then by their values.
        self._limits: dict[tuple[str | None, _Subject, str], dict[tuple[str, ...], dict[object, float]]] = {}
        for one in series:
            for subject, word in _limit_subjects(one.name):
                latest = next(filter(isfinite, reversed(one.values)), 0)
                names = tuple(sorted(one.labels))
                by_names = self._limits.setdefault((one.service, subject, word), {})
                if latest > 0 and (names in by_names or len(by_names) < MAX_LABEL_SETS):
                    by_names.setdefault(names, {})[tuple(map(one.labels.get, names))] = latest

    def reached(self, series: Series, level: float) -> float | None:
        """The series' limit, if it is at that limit at this level."""
        for subject, word in _use_subjects(series.name) if self._limits else ():
            for names, limits in self._limits.get((series.service, subject, word), {}).items():
                if limit := limits.get(tuple(map(series.labels.get, names))):
                    return limit if FULL_FROM <= level / limit < UNRELATED_FROM else None
        return None


def _words(name: str) -> list[str]:
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
    name = re.sub(r"(?<![a-z])(in|checked|working)[_ -](use|out|set)", r"\1\2", name)
    return re.findall(r"[a-z0-9]+", name)


def _subject(words: list[str]) -> frozenset[str]:
    return frozenset(words).difference(USE_WORDS, LIMIT_WORDS, FILLER_WORDS)


def _limit_subjects(name: str) -> Iterator[tuple[_Subject, str]]:
    if name in LIMIT_NAMES.values():
        yield name, ""
    if any(map(name.lower().__contains__, LIMIT_WORDS)):
        words = _words(name)
        word = next((word for word in LIMIT_WORDS if word in words), None)
        # `active_max` is the peak of `active`, while `max_active` is its limit.
        if word and not USE_WORDS.intersection(words[: words.index(word)]):
            yield _subject(words), word


def _use_subjects(name: str) -> Iterator[tuple[_Subject, str]]:
    if name in LIMIT_NAMES:
        yield LIMIT_NAMES[name], ""
    words = _words(name)
    if any(word in HARD_LIMIT_WORDS for word in words):
        return
    limit_words: Sequence[str] = ("limit", "quota", "capacity")
    if USE_WORDS.intersection(words):
        limit_words = HARD_LIMIT_WORDS if {"size", "total"}.intersection(words) else LIMIT_WORDS
    elif "queue" in words or BOUNDED_WORDS.intersection(words[:1]):
        limit_words = HARD_LIMIT_WORDS
    yield from ((_subject(words), word) for word in limit_words)
