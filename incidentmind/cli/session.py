"""One command's dealings with the person at the terminal."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, TextIO, TypeVar

import typer

from incidentmind.cli.failures import SCHEMA
from incidentmind.config.context import Context
from incidentmind.errors import IncidentMindError, RefusedError
from incidentmind.evidence.redaction import plain
from incidentmind.memory.store import Memory
from incidentmind.model.base import Record
from incidentmind.model.report import Step, StepStatus

if TYPE_CHECKING:
    from rich.console import RenderableType

R = TypeVar("R", bound=Record)


class Session:
    def __init__(self, ctx: typer.Context, workspace: str | None, as_json: bool) -> None:
        """--workspace and --json may stand before the command or after it."""
        shared = ctx.find_root().obj
        self.workspace: str | None = shared["workspace"] if workspace is None else workspace
        self.as_json: bool = as_json or shared["as_json"]
        self._unsettled: Memory | None = None  # open, and its events not yet offered to the team
        self._team: Step | None = None  # how that went
        self._has_written = False

    @cached_property
    def context(self) -> Context:
        context = Context.load(os.environ, self.workspace)
        self.warn(context.typos)
        return context

    @contextmanager
    def memory(self, *, create: bool = False) -> Iterator[Memory]:
        """With a team's server, teammates' events are pulled first, and whatever is written is pushed after."""
        with Memory.open(self.context, create=create or bool(self.context.settings.hindsight.url)) as memory:
            if memory.team:
                with self.progress("Asking the team's server"):
                    self._team, self._unsettled = memory.team.pulled, memory
            try:
                yield memory
                self._share()
            except (IncidentMindError, typer.Exit):
                self._share()  # a fix that ran and failed is an outcome too
                raise
            finally:
                self._unsettled = None

    def _share(self) -> None:
        memory, self._unsettled = self._unsettled, None
        if memory and memory.team:
            try:
                self._team = memory.team.push(self.progress) or self._team
            except KeyboardInterrupt:
                self.warn(["team: All is recorded here, but not all is shared. `incidentmind sync` finishes it."])
                raise
            self._has_written = memory.has_written
            self.warn(memory.team.take_warnings())
            if self._team and self._team.status is StepStatus.FAILED:
                self.warn([f"team: {self._team.detail}"])

    def emit(self, result: R, view: Callable[[R], "RenderableType"], **extra: Any) -> None:
        """The result as JSON or as a screen, and its warnings on standard error.

        A command that wrote also says whether that reached the team's server, even if its result or view does not.
        """
        self._share()
        team = self._team
        if team and team.status is StepStatus.FAILED and not self.as_json:  # the warning has given the cause
            team = team.model_copy(update={"detail": team.detail.partition(". ")[0]})
        if team and "team" in type(result).model_fields:
            result = result.model_copy(update={"team": team})
        self.warn(getattr(result, "warnings", ()))
        if self.as_json:
            extra |= {"team": team.model_dump(mode="json")} if team and self._has_written else {}
            self.write(json.dumps({"schema": SCHEMA, **result.model_dump(mode="json"), **extra}) + "\n")
            return
        from incidentmind.views.style import hanging, rendered, text, toned

        screen = rendered(view(result))
        if team and self._has_written and "".join(team.detail.split()) not in "".join(screen.split()):
            screen += rendered(hanging([("Team", text(toned(team.status), f": {team.detail}"))], gap=2))
        self.write(screen)

    def emit_text(self, result: Record, text: str) -> None:
        """As `emit`, for a value or a document that must not be wrapped."""
        if self.as_json:
            self.emit(result, str)
        else:
            self.warn(getattr(result, "warnings", ()))
            self.write(plain(text).rstrip("\n") + "\n")

    def show(self, screen: "RenderableType") -> None:
        from incidentmind.views.style import rendered

        self.write(rendered(screen))

    def write(self, text: str) -> None:
        _write(sys.stdout, text)

    def warn(self, warnings: Iterable[str]) -> None:
        for warning in warnings:
            _write(sys.stderr, f"warning: {' '.join(plain(warning).split())}\n")

    @property
    def can_ask(self) -> bool:
        return not self.as_json and sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()

    def require_approval(self, question: str, yes: bool) -> None:
        if yes:
            return
        if not self.can_ask:
            raise RefusedError(f"{question} This needs approval.", "Pass --yes.")
        if not typer.confirm(plain(question), err=True):
            raise RefusedError("Not approved, so nothing was done.")

    @contextmanager
    def progress(
        self, label: str, total: int | None = None, *, in_bytes: bool = False
    ) -> Iterator[Callable[[int], None]]:
        """A function that advances a bar, or with no total, a spinner. Without a terminal nothing is drawn."""
        if not sys.stderr.isatty():
            yield lambda _: None
            return
        from incidentmind.views.progress import progress_bar

        with progress_bar(label, total, in_bytes) as advance:
            yield advance


def _write(stream: TextIO, text: str) -> None:
    """A reader that has gone away must not hide the exit code of --fail-on."""
    with suppress(BrokenPipeError):
        stream.write(text)
        stream.flush()
        return
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
