"""What all lines of one shape have in common, worked out once."""

from incidentmind.evidence.logs.entry import compiled
from incidentmind.evidence.logs.formats import parse
from incidentmind.evidence.logs.levels import implied_level
from incidentmind.evidence.logs.shapes import Probe, probe_for, shape_of
from incidentmind.evidence.logs.templates import template_of
from incidentmind.evidence.logs.traces import Part, Role, cause_in, part_of
from incidentmind.model.evidence import ERROR_LEVELS, Level

MAX_CACHE_BYTES = 24 << 20
LINE_OVERHEAD_BYTES = 800

_PEM_BODY = r"\s*+(?:[A-Za-z0-9+/]*+=?+[A-Za-z0-9+/]{0,4}+=?+|(?:Proc-Type|DEK-Info|Version|Comment): .*+)\s*+"
_CRASH_LEVELS = {Role.PANIC: Level.FATAL, Role.TRACEBACK: Level.ERROR, Role.EXCEPTION: Level.ERROR}


class Line:
    """All that grouping and joining need to know of a line. It holds nothing that varies within a shape."""

    __slots__ = (
        "begins_event",
        "ends_pem",
        "fits_pem",
        "frames",
        "implied_level",
        "is_piece",
        "is_stamped",
        "level",
        "opens_pem",
        "part",
        "role",
        "service",
        "stated_level",
        "template",
        "writer",
    )

    def __init__(self, raw: bytes) -> None:
        entry = parse(raw)
        message = entry.message
        self.service = entry.service
        self.writer = entry.writer
        self.frames = entry.frames
        self.is_piece = entry.is_piece
        self.is_stamped = entry.stamp is not None
        self.part = Part(Role.TEXT) if entry.is_record or entry.is_piece else part_of(message)
        self.role = self.part.role
        self.template = template_of(cause_in(message) if self.role is Role.CAUSE else entry.gist or message)

        self.stated_level = entry.level
        # The journal gives all that a service prints one level, info, so the service's own word comes first.
        self.level = entry.level or entry.outer_level
        if entry.level and entry.outer_level in ERROR_LEVELS and entry.level is Level.ERROR:
            self.level = entry.outer_level
        self.implied_level = None if self.level else _CRASH_LEVELS.get(self.role) or implied_level(message)

        self.ends_pem = "-----END " in message and "-----BEGIN " not in message
        self.opens_pem = message.rfind("-----BEGIN ") > message.rfind("-----END ")
        self.fits_pem = message.count(" ", 4) < 8 and compiled(_PEM_BODY).fullmatch(message) is not None
        is_ordinary = self.role is Role.TEXT and not (self.is_piece or self.opens_pem or self.ends_pem)
        self.begins_event = is_ordinary and (entry.is_record or entry.level is not None)


class LineReader:
    """Gives the `Line` of each raw line, parsing only those that are unlike any before."""

    def __init__(self) -> None:
        self._lines: dict[bytes, Line] = {}
        self._probed: dict[bytes, tuple[Probe, dict[tuple[bytes, ...], Line]]] = {}
        self._bytes_held = 0

    def read_block(self, block: bytes) -> tuple[list[Line], list[bytes]]:
        if self._bytes_held > MAX_CACHE_BYTES:
            self._lines.clear()
            self._probed.clear()
            self._bytes_held = 0
        raws = block.split(b"\n")
        known, read = self._lines.get, self._read
        shapes = shape_of(block).split(b"\n")
        return [known(shape) or read(shape, raw) for shape, raw in zip(shapes, raws, strict=True)], raws

    def _read(self, shape: bytes, raw: bytes) -> Line:
        line = None
        if not (probed := self._probed.get(shape)):
            line = self._parse(raw)
            probe = probe_for(shape, raw, f"{line.template} {' '.join(line.frames)} {line.part.frame}", _names(line))
            if probe is None:
                self._lines[shape] = line
                return line
            probed = self._probed[shape] = (probe, {})
        probe, variants = probed
        match = probe(raw)
        words = match.groups() if match else (raw,)
        return variants.get(words) or variants.setdefault(words, line or self._parse(raw))

    def _parse(self, raw: bytes) -> Line:
        self._bytes_held += 2 * len(raw) + LINE_OVERHEAD_BYTES
        return Line(raw)


def _names(line: Line) -> tuple[str, ...]:
    return (*line.writer, line.service or "")
