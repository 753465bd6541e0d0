"""What the readers make of an alert, logs, cluster state and metrics. All text here is already masked."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from incidentmind.model.base import Record

ALERT_ID = "E0"


class Level(StrEnum):
    FATAL = "fatal"
    ERROR = "error"
    WARNING = "warning"
    INFO = "info"
    DEBUG = "debug"


ERROR_LEVELS = frozenset({Level.FATAL, Level.ERROR})


class PlaceKind(StrEnum):
    SERVICE = "service"
    NODE = "node"
    NAMESPACE = "namespace"


class Alert(Record):
    """One alert. Of a group, the most severe member that still fires. Cited as evidence `E0`."""

    title: str
    text: str = ""  # the summary, description and other prose, without the title
    format: str = "text"
    service: str | None = None
    env: str | None = None
    severity: str | None = None  # the source's own word
    started_at: datetime | None = None
    fingerprint: str | None = None  # the source's identity for this firing; pasted text has none
    labels: dict[str, str] = {}
    runbook_url: str | None = None
    firing: int = 1
    resolved: int = 0


class Pattern(Record):
    """Log events that say the same thing, or one finding in `kubectl` or `systemctl` output."""

    id: str = ""
    template: str  # the message, with `<*>` for what varies; of a stack trace, with its innermost cause
    example: str
    level: Level | None = None
    count: int = 1
    source: str = ""
    line: int = 0
    service: str | None = None  # the service, node or namespace that it is about
    first_at: datetime | None = None
    last_at: datetime | None = None
    frames: list[str] = []  # `file:function`, innermost first
    is_state: bool = False
    is_new: bool | None = None  # began with the incident; None where the times cannot tell


class Logs(Record):
    events: int = 0
    error_events: int = 0
    cut_lines: int = 0
    patterns: list[Pattern] = []


class Metric(Record):
    """One series, before the incident and now."""

    id: str = ""
    service: str | None = None
    name: str  # with the labels that tell it from its siblings
    before: float | None = None  # None for a single sample
    now: float
    score: float = 0.0  # 0 when it did not move; grows with the size of the shift, without bound
    limit: float | None = None  # the ceiling that it has reached, where a sibling series gives one
    is_rate: bool = False  # a counter, shown per second
    spark: list[float | None] = []

    @property
    def rose(self) -> bool:
        return self.before is not None and self.now > self.before

    @property
    def bare_name(self) -> str:
        return self.name.partition("{")[0]


@dataclass
class Evidence:
    """All that was read for one look at an incident."""

    alert: Alert | None = None
    logs: Logs = field(default_factory=Logs)
    metrics: list[Metric] = field(default_factory=list)
    objects: int = 0  # how many were read from `kubectl` and `systemctl` output
    edges: list[tuple[str, str]] = field(default_factory=list)  # caller, callee
    places: dict[str, PlaceKind] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)  # a pod's name or an address, to its place

    @property
    def has_observations(self) -> bool:
        """Whether there is more than an alert."""
        return bool(self.logs.events or self.objects or self.metrics)
