"""`demo`: plays the story in sample_incidents/demo.toml through the real pipeline, in a throw-away memory."""

import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from pydantic import Field

from incidentmind.config.context import Context
from incidentmind.evidence import typed
from incidentmind.memory.store import Memory
from incidentmind.model.base import Record
from incidentmind.model.events import Result
from incidentmind.model.report import Report
from incidentmind.model.request import Request
from incidentmind.workflows import feedback
from incidentmind.workflows.investigation import investigate
from incidentmind.workflows.receipts import ConfirmReceipt, OutcomeReceipt
from incidentmind.workflows.why import Trail, why

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the samples inside the package. In a checkout they stand beside it.
SAMPLES = next(filter(Path.is_dir, (_PACKAGE / "sample_incidents", _PACKAGE.parent / "sample_incidents")), _PACKAGE)


class Move(Record):
    """One command of the story."""

    do: Literal["investigate", "mark-failed", "confirm", "why"]
    id: str
    heading: str | None = None
    shown: Literal["whole", "brief", "no"] = "brief"
    sample: str = ""
    conditions: list[str] = Field(default_factory=list)
    fix: str = ""
    reason: str | None = None
    cause: str = ""
    kind: str | None = None
    minutes: float | None = None


class Scene(Record):
    move: Move
    report: Report | None = None
    outcome: OutcomeReceipt | None = None
    confirmation: ConfirmReceipt | None = None
    trail: Trail | None = None


class Story(Record):
    scenes: list[Scene]


def play() -> Iterator[Scene]:
    moves = tomllib.loads((SAMPLES / "demo.toml").read_text(encoding="utf-8"))["move"]
    with tempfile.TemporaryDirectory() as folder:
        context = Context.offline(Path(folder))
        for move in moves:
            yield _play(Move.model_validate(move), context)


def _play(move: Move, context: Context) -> Scene:
    if move.do == "investigate":
        return Scene(move=move, report=investigate(_request(move), context))
    with Memory.open(context) as memory:
        if move.do == "why":
            return Scene(move=move, trail=why(memory, move.id))
        if move.do == "mark-failed":
            failure = feedback.record_outcome(memory, move.id, move.fix, Result.FAILED, reason=move.reason)
            return Scene(move=move, outcome=failure)
        receipt = feedback.confirm(memory, move.id, move.cause, fixes=[move.fix], kind=move.kind, minutes=move.minutes)
        return Scene(move=move, confirmation=receipt)


def _request(move: Move) -> Request:
    def files(pattern: str) -> list[str]:
        return [str(path) for path in sorted((SAMPLES / move.sample).glob(pattern))]

    return Request(
        id=move.id,
        alert=files("alert.*")[0],
        logs=files("logs"),
        metrics=files("metrics.*"),
        topology=next(iter(files("topology.*")), None),
        conditions=typed.conditions(move.conditions),
    )
