"""One specific lesson."""

from enum import StrEnum

from pydantic import Field

from incidentmind.model.base import Record
from incidentmind.model.events import Payload

ID_PREFIX = "INS-"
PERSON, OUTCOMES, LLM = "person", "outcomes", "llm"  # who worded it
SHOWN_FROM = 0.7  # the confidence from which a report shows one


class InsightType(StrEnum):
    SUCCESS_PATTERN = "success_pattern"
    FAILURE_LESSON = "failure_lesson"
    DISCOVERY = "discovery"
    CONSTRAINT = "constraint"


class Lesson(Payload):
    event_type = "insight"

    type: InsightType
    text: str
    tags: list[str] = []
    confidence: float = Field(ge=0, le=1)
    service: str | None = None
    source: str = PERSON
    fixes: list[str] = []  # those it rests on; unlearning one withdraws it
    advises: str | None = None  # the fix that it speaks for
    cites: list[str] = []  # the other incidents that it rests on


class Insight(Record):
    id: str
    type: InsightType
    text: str
    confidence: float
    tags: list[str] = []
    incident: str | None = None
    service: str | None = None
    source: str = PERSON
    author: str = ""
    fixes: list[str] = []
    advises: str | None = None
    cites: list[str] = []


def insight_id(event_id: str) -> str:
    return f"{ID_PREFIX}{event_id[-8:].upper()}"
