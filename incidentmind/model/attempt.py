"""One use of `apply`: the intent, written before anything runs, and how it ended."""

from datetime import datetime
from enum import StrEnum

from pydantic import Field

from incidentmind.model.conditions import Conditions
from incidentmind.model.events import Payload
from incidentmind.model.report import Step, StepStatus


class Ending(StrEnum):
    VERIFIED = "verified"
    FAILED = "failed"  # the command ran, and the verification did not pass
    ERROR = "error"  # the command itself failed, which says nothing of the fix
    UNKNOWN = "unknown"  # interrupted, stopped at its time limit, or still running
    ROLLED_BACK = "rolled_back"
    MANUAL = "manual"
    REFUSED = "refused"
    DRY_RUN = "dry_run"  # never stored


class Attempted(Payload):
    event_type = "attempted"

    fix: str
    asked: str | None = None  # the words or the name that it was asked for by
    action: str | None = None  # None for a fix done by hand
    params: dict[str, str] = {}
    command: str | None = None  # masked, and only ever shown
    undoes: str | None = None  # the attempt that this rolls back
    risk: int = 0
    sets: Conditions = {}
    limit_seconds: float = Field(default=0.0, le=10**6)  # past this it cannot be running still
    steps: list[Step] = []


class Finished(Payload):
    event_type = "finished"

    attempt: str
    ending: Ending
    steps: list[Step] = []


class Overridden(Payload):
    """A choice against the advice. It is an event of its own, since the advice may quote other incidents."""

    event_type = "overridden"

    attempt: str = ""
    advice: str
    reason: str | None = None

    def __str__(self) -> str:
        return f"Override ({self.reason or 'no reason given'}). {self.advice}"


class Attempt(Attempted):
    """As its events leave it."""

    event: str
    author: str
    origin: str
    time: datetime
    ending: Ending = Ending.UNKNOWN
    finished: bool = False
    undone: bool = False
    override: Overridden | None = None

    @property
    def ran(self) -> bool:
        """Whether the action's own command was started, whatever came of it."""
        return self.action is not None and self.undoes is None and self.ending is not Ending.REFUSED

    @property
    def completed(self) -> bool:
        return self.ran and self.ending in (Ending.VERIFIED, Ending.FAILED)

    @property
    def summary(self) -> str:
        """How it ended, and why if that was badly."""
        how = {
            Ending.VERIFIED: "ran, and the verification passed",
            Ending.FAILED: "ran, and the verification failed",
            Ending.ERROR: "the command failed",
            Ending.UNKNOWN: "started, and the result is unknown",
            Ending.ROLLED_BACK: "done",
            Ending.MANUAL: "to be done by hand",
        }.get(self.ending, self.ending.value)
        failed = next((step for step in self.steps if step.status is StepStatus.FAILED and step.detail), None)
        return f"{how} ({failed.detail.splitlines()[0].rstrip('.')})" if failed else how

    @property
    def subject(self) -> str:
        return f"Roll back {self.fix!r}" if self.undoes else f"Apply {self.fix!r}"
