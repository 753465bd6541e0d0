"""What the outcomes of one fix add up to."""

from datetime import datetime
from enum import StrEnum

from pydantic import Field

from incidentmind.model.base import Record
from incidentmind.model.boundary import Boundary
from incidentmind.model.conditions import Clause, Conditions
from incidentmind.model.events import Payload, Result


class Zone(StrEnum):
    KNOWN = "known"
    PROBABLE = "probable"
    UNCERTAIN = "uncertain"
    UNKNOWN = "unknown"


class Governance(StrEnum):
    """In order of strictness."""

    MONITOR = "monitor"
    APPROVAL = "approval"
    BLOCK = "block"


class Lifecycle(StrEnum):
    CANDIDATE = "candidate"
    VALIDATED = "validated"
    CONTRADICTED = "contradicted"
    RETIRED = "retired"


class Validation(Record):
    """One time that the fix was tried."""

    incident: str
    time: datetime
    author: str
    result: Result
    fix: str  # as it was worded then
    reason: str | None = None
    minutes: float | None = None
    conditions: Conditions = Field(default_factory=dict)  # only those that a person set
    explained: bool = False  # a failure that a boundary accounts for


class Genome(Record):
    skill: str  # the id of the skill that it makes
    fix: str
    cause: str | None = None  # None where the fix has only failed, on incidents that nobody confirmed
    kind: str | None = None
    invariants: list[str] = Field(default_factory=list)
    required: list[str] = Field(default_factory=list)
    invalidating: list[str] = Field(default_factory=list)
    boundaries: list[Boundary] = Field(default_factory=list)
    supporting: list[str] = Field(default_factory=list)
    contradicting: list[str] = Field(default_factory=list)
    confidence: float = 0.0
    zone: Zone = Zone.UNKNOWN
    governance: Governance = Governance.APPROVAL
    lifecycle: Lifecycle = Lifecycle.CANDIDATE
    version: int = 1
    history: list[Validation] = Field(default_factory=list)  # oldest first


class Revised(Payload):
    """A person's change to a skill: a limit accepted from a challenge, or its retirement."""

    event_type = "revised"

    skill: str
    fails_when: Clause | None = None
    retired: bool | None = None
    reason: str | None = None
