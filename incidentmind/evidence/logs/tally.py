"""Counts the events of one source into groups, doing as little as can be for each."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import lru_cache
from operator import attrgetter

from incidentmind.evidence.logs.formats import parse
from incidentmind.evidence.logs.groups import Group, Groups
from incidentmind.evidence.logs.lines import Line
from incidentmind.evidence.logs.stamps import time_of
from incidentmind.evidence.logs.templates import shortened, shown
from incidentmind.evidence.logs.traces import Role, cause_in, innermost, joined
from incidentmind.evidence.sources import Source
from incidentmind.model.evidence import Level

MAX_TEXT_CHARS = 500
MIN_MESSAGE_CHARS = 200  # what a long cause leaves of the message before it
FOLD_EVERY_BYTES = 1 << 20
MAX_REMEMBERED_LINES = 500_000
MAX_SAMPLE_BYTES = 16 << 20

_PART = attrgetter("part")
_remembered_innermost = lru_cache(maxsize=256)(innermost)


class Tally:
    """An event is counted by putting its first line in a bucket. Buckets are emptied into their groups in bulk."""

    def __init__(self, groups: Groups, source: Source, position: int, now: datetime) -> None:
        self.buckets: dict[Line | tuple[Line, ...], list[bytes]] = {}
        self._groups, self._source, self._position, self._now = groups, source, position, now
        self._runs: dict[tuple[Group, tuple[str, ...]], _Run] = {}
        self._remembered_lines = self._unfolded_bytes = 0

    def add(self, lines: tuple[Line, ...], raws: Mapping[int, bytes], number: int) -> None:
        key = lines if len(lines) > 1 else lines[0]
        if (bucket := self.buckets.get(key)) is None:
            run_key = (self._group_of(lines, raws, number), lines[0].writer)
            run = self._runs.get(run_key) or self._runs.setdefault(run_key, _Run())
            bucket = self.buckets[key] = run.bucket
            self._remembered_lines += len(lines)
        bucket.append(raws[0])

    def keep_small(self, bytes_read: int) -> None:
        self._unfolded_bytes += bytes_read
        if self._remembered_lines > MAX_REMEMBERED_LINES:
            self.forget_lines()
        if self._unfolded_bytes > FOLD_EVERY_BYTES:
            self._unfolded_bytes = 0
            if sum(run.fold() for run in self._runs.values()) > MAX_SAMPLE_BYTES:
                self.settle()

    def forget_lines(self) -> None:
        self.buckets.clear()
        self._remembered_lines = 0

    def settle(self) -> None:
        """Bring the groups' counts and times up to date."""
        for (group, _), run in self._runs.items():
            run.fold()
            group.count += run.count
            for raw in set(run.samples):
                group.saw(time_of(parse(raw).stamp, self._now))
        self._runs.clear()
        self.forget_lines()

    def _group_of(self, lines: Sequence[Line], raws: Mapping[int, bytes], number: int) -> Group:
        head = lines[0]
        cause, frames = _remembered_innermost(tuple(map(_PART, lines))) if len(lines) > 1 else (None, ())
        telling = _telling_lines(lines, cause)
        level = head.level or head.implied_level or (Level.ERROR if cause is not None else None)
        template = _sentence([lines[index].template for index in telling])
        group = self._groups.find(head.service or self._source.service, level, template)
        if (self._position, number) < group.place:
            group.place, group.source = (self._position, number), self._source.name
            group.example = _sentence([shown(parse(raws[index]).message) for index in telling])
            group.frames = frames or head.frames
        elif not group.frames:
            group.frames = frames or head.frames
        return group


class _Run:
    """One writer's events of one group. Only the few lines that may be its earliest or latest are kept."""

    def __init__(self) -> None:
        self.bucket: list[bytes] = []
        self.samples: list[bytes] = []
        self.count = self._sample_bytes = 0

    def fold(self) -> int:
        """Empty the bucket, and give the bytes still held."""
        if self.bucket:
            self.count += len(self.bucket)
            lines = self.samples + self.bucket
            first, last = lines[0], lines[-1]
            # Lines that begin with their time sort by it, which finds the ends of a log that is out of order.
            lines.sort()
            self.samples = [first, lines[0], lines[-1], last]
            self._sample_bytes = sum(map(len, self.samples))
            self.bucket.clear()
        return self._sample_bytes


def _telling_lines(lines: Sequence[Line], cause: int | None) -> list[int]:
    """Which lines of an event say what happened: its message, and the innermost cause."""
    head = lines[0]
    if head.role in (Role.TRACEBACK, Role.FRAME) and cause is not None:
        return [cause]
    is_on_next_line = len(lines) > 1 and head.awaits_message
    return [0, *([1] if is_on_next_line else []), *([cause] if cause else [])]


def _sentence(texts: list[str]) -> str:
    sentence = texts[0]
    for text in map(cause_in, texts[1:]):
        room = max(MIN_MESSAGE_CHARS, MAX_TEXT_CHARS - len(text) - len(": "))
        sentence = sentence if text in sentence[:MAX_TEXT_CHARS] else joined(shortened(sentence, room), text)
    return shortened(sentence, MAX_TEXT_CHARS)
