"""What the commands that write to memory report back."""

from pydantic import Field

from incidentmind.model.base import Record
from incidentmind.model.events import Result
from incidentmind.model.insight import Insight
from incidentmind.model.report import Fix, Hypothesis, Step


class Receipt(Record):
    changes: list[str] = Field(default_factory=list)  # in the advice
    warnings: list[str] = Field(default_factory=list)
    team: Step | None = None  # whether it reached the team's server; None with no server


class OutcomeReceipt(Receipt):
    incident: str
    fix: str
    result: Result
    failed_fixes: int = 0  # on this incident so far
    next_fix: Fix | None = None
    doubted: str | None = None  # the hypothesis, once two fixes for it have failed
    next_hypothesis: Hypothesis | None = None
    escalate: bool = False


class ConfirmReceipt(Receipt):
    incident: str
    cause: str
    culprit: str | None = None
    kind: str | None = None
    fixes: list[str] = Field(default_factory=list)
    steps: list[str] = Field(default_factory=list)
    minutes: float | None = None
    expected_minutes: float | None = None
    insight: Insight | None = None
    forbids: list[str] = Field(default_factory=list)  # where the lesson is a constraint


class InsightReceipt(Receipt):
    insight: Insight
    forbids: list[str] = Field(default_factory=list)
    removed: bool = False


class UnlearnReceipt(Receipt):
    incident: str
    fix: str | None = None
    withdrawn: int


class ResetReceipt(Receipt):
    prefix: str
    incidents: list[str]
    events: int
    erased: bool = False
    server: str | None = None  # the team's server, which the reset also reaches


class LinkReceipt(Receipt):
    fix: str
    same_as: str
    linked: bool
