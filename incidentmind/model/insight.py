"""One specific lesson."""

from enum import StrEnum

from pydantic import Field

from incidentmind.model.base import Record
from incidentmind.model.events import Payload


class InsightType(StrEnum):
    SUCCESS_PATTERN = "success_pattern"
    FAILURE_LESSON = "failure_lesson"
    DISCOVERY = "discovery"
    CONSTRAINT = "constraint"


class Lesson(Payload):
    event_type = "insight"

    type: InsightType
    text: str
    tags: list[str] = Field(default_factory=list)
    confidence: float = Field(ge=0, le=1)
    service: str | None = None
    source: str = "person"  # or "outcomes", or "llm"
    fixes: list[str] = Field(default_factory=list)  # those it rests on; unlearning one withdraws it


class Insight(Record):
    id: str
    type: InsightType
    text: str
    confidence: float
    tags: list[str] = Field(default_factory=list)
    incident: str | None = None
    service: str | None = None
    source: str = "person"
    author: str = ""


def insight_id(event_id: str) -> str:
    return f"INS-{event_id[-8:].upper()}"
