"""Joins lines into events: a record with its stack trace, its details, or the pieces that it was split into."""

from itertools import count

from incidentmind.evidence.logs.blocks import MAX_LINE_BYTES
from incidentmind.evidence.logs.lines import Line, LineReader
from incidentmind.evidence.logs.pieces import completed, extended
from incidentmind.evidence.logs.tally import Tally
from incidentmind.evidence.logs.traces import Role
from incidentmind.model.evidence import ERROR_LEVELS, Level

MAX_OPEN_EVENTS = 512
MAX_EVENT_BYTES = 64 * 1024  # past this only the causes are kept, until twice as much
MAX_MESSAGE_LINES = 8  # of an exception whose message has several

_ALWAYS_FOLLOW = frozenset({Role.BLANK, Role.FRAME, Role.CAUSE, Role.CHAIN, Role.GOROUTINE, Role.FOOTNOTE})
_OF_A_TRACE = frozenset({Role.FRAME, Role.TRACEBACK, Role.GOROUTINE, Role.PANIC})
_EXCEPTIONS = frozenset({Role.EXCEPTION, Role.CAUSE})
_OUTERMOST_FRAMES = (":<module>", ":_run_module_as_main", ":_bootstrap_inner")

Writer = tuple[str, ...]


class Event:
    """The lines so far of the event that a writer began last."""

    def __init__(self, head: Line, raw: bytes, number: int) -> None:
        self.head, self.raw, self.number = head, raw, number
        self.rest: list[Line] = []
        self.rest_raws: list[bytes] = []
        self.size = self.spare_lines = 0
        self.last_role = head.role
        self.in_pem = head.opens_pem
        self.in_trace = head.role in _OF_A_TRACE
        self.awaits_exception = head.role is Role.TRACEBACK
        self.is_simple = head.role is Role.TEXT and not head.opens_pem

    def takes(self, line: Line) -> bool:
        role, head = line.role, self.head
        if line.stated_level and line.stated_level is not head.stated_level:
            return False
        if role in _ALWAYS_FOLLOW:
            return True
        if role is Role.INDENTED:
            return self.in_trace or not line.stated_level
        if role is Role.TRACEBACK:
            return self.last_role is Role.CHAIN or (not self.in_trace and self._announces(line))
        if self.awaits_exception:
            # Where each line of the trace has a header, so has its last.
            return not line.stated_level or (self.rest[-1] if self.rest else head).stated_level is not None
        if role is Role.EXCEPTION:
            return not self.in_trace and self.last_role not in _EXCEPTIONS and self._announces(line, bare_only=True)
        if role is Role.CALL:
            return not line.stated_level and (self.in_trace or head.level in ERROR_LEVELS)
        return not line.begins_event and role is Role.TEXT and self._takes_text(line)

    def _announces(self, line: Line, *, bare_only: bool = False) -> bool:
        """Whether the first line is a record that a trace may belong to, and not just the last before a crash."""
        if line.stated_level:
            return not bare_only
        level = self.head.level or (self.head.implied_level if self.head.role is Role.TEXT else None)
        return level is not None and level is not Level.INFO

    def _takes_text(self, line: Line) -> bool:
        if not self.rest and (
            not self.head.template or (self.head.role is Role.PANIC and self.head.template[-1] == ":")
        ):
            return True  # .NET and Rust put the message on a line of its own
        return self.spare_lines > 0 and self.head.stated_level is not None and not (line.is_stamped or line.level)

    def add(self, line: Line, raw: bytes) -> None:
        role = line.role
        self.is_simple = False
        if role is Role.BLANK:
            return
        if role in _OF_A_TRACE:
            self.in_trace, self.spare_lines = True, 0
            self.awaits_exception |= role is Role.TRACEBACK
        elif role is not Role.INDENTED:
            is_exception = self.awaits_exception or role in _EXCEPTIONS
            self.spare_lines = MAX_MESSAGE_LINES if is_exception else self.spare_lines - 1
            self.awaits_exception = False
        self.last_role = role
        self.in_pem = line.opens_pem
        if self.size < MAX_EVENT_BYTES or (self.spare_lines == MAX_MESSAGE_LINES and self.size < 2 * MAX_EVENT_BYTES):
            self.size += len(raw)
            self.rest.append(line)
            self.rest_raws.append(raw)

    def is_crash_after_record(self, line: Line) -> bool:
        """Whether this frame shows that the traceback above it was never caught, and so was not logged."""
        return (
            len(self.rest) == 1
            and self.head.level not in ERROR_LEVELS
            and not line.stated_level
            and line.part.frame.endswith(_OUTERMOST_FRAMES)
        )


class Joiner:
    """Keeps one event open for each writer, and hands it to the tally when the next begins."""

    def __init__(self, reader: LineReader, tally: Tally) -> None:
        self.cut_lines = 0
        self._reader, self._tally = reader, tally
        self._open: dict[Writer, Event] = {}
        self._pieces: dict[Writer, tuple[bytes, int]] = {}
        self._lines_read = 0

    def feed(self, lines: list[Line], raws: list[bytes]) -> None:
        open_event, pieces, bucket_of = self._open.get, self._pieces, self._tally.buckets.get
        for number, line, raw in zip(count(self._lines_read + 1), lines, raws):
            event = open_event(line.writer)
            if event and event.is_simple and line.begins_event and not pieces:
                # Nearly every line of a large log comes this way, so it calls nothing.
                if (bucket := bucket_of(event.head)) is None:
                    self._close(event)
                else:
                    bucket.append(event.raw)
                event.head, event.raw, event.number = line, raw, number
            elif line.is_piece or (pieces and line.writer in pieces):
                self._take_piece(line, raw, number)
            else:
                self._take(event, line, raw, number)
        self._lines_read += len(lines)

    def finish(self) -> None:
        for writer in list(self._pieces):
            self._take_whole(writer)
        for event in self._open.values():
            self._close(event)

    def _take(self, event: Event | None, line: Line, raw: bytes, number: int) -> None:
        if event is None:
            if line.role is Role.BLANK and not line.stated_level:
                return
            if len(self._open) >= MAX_OPEN_EVENTS:
                self._close(self._open.pop(next(iter(self._open))))
        elif line.ends_pem or (event.in_pem and line.fits_pem):
            event.in_pem = not line.ends_pem
            if line.ends_pem and event.head.fits_pem and not event.rest:
                del self._open[line.writer]  # the last line of a block whose start is missing
            return
        elif event.takes(line) and not (line.role is Role.BLANK and line.stated_level and not event.in_trace):
            if event.last_role is Role.TRACEBACK and event.is_crash_after_record(line):
                crash = Event(event.rest.pop(), event.rest_raws.pop(), number - 1)
                self._close(event)
                event = self._open[line.writer] = crash
            event.add(line, raw)
            return
        else:
            self._close(event)
        self._open[line.writer] = Event(line, raw, number)

    def _take_piece(self, line: Line, raw: bytes, number: int) -> None:
        if line.writer not in self._pieces:
            if len(self._pieces) >= MAX_OPEN_EVENTS:
                self._take_whole(next(iter(self._pieces)))
            self._pieces[line.writer] = (raw, number)
        elif len((so_far := self._pieces[line.writer])[0]) <= MAX_LINE_BYTES:
            self._pieces[line.writer] = (extended(so_far[0], raw), so_far[1])
        if not line.is_piece:
            self._take_whole(line.writer)

    def _take_whole(self, writer: Writer) -> None:
        raw, number = self._pieces.pop(writer)
        self.cut_lines += len(raw) > MAX_LINE_BYTES
        (line,), (raw,) = self._reader.read_block(completed(raw))
        self._take(self._open.get(line.writer), line, raw, number)

    def _close(self, event: Event) -> None:
        if event.rest:
            self._tally.add((event.head, *event.rest), (event.raw, *event.rest_raws), event.number)
        elif event.head.role is not Role.BLANK:
            self._tally.add((event.head,), (event.raw,), event.number)
