from functools import partial
from typing import Annotated

import typer

from incidentmind.cli.options import FixRef, IncidentRef, Json, Minutes, Workspace
from incidentmind.cli.session import Session
from incidentmind.evidence import typed
from incidentmind.model.events import Result
from incidentmind.views import receipts as views
from incidentmind.workflows import feedback, insights


def mark_failed(
    ctx: typer.Context,
    incident: IncidentRef,
    fix: FixRef,
    reason: Annotated[str | None, typer.Option(metavar="TEXT", help="What happened instead.")] = None,
    when: Annotated[str | None, typer.Option(metavar="'KEY<VALUE'", help="The condition under which it fails.")] = None,
    workspace: Workspace = None,
    as_json: Json = False,
) -> None:
    """Record that a fix did not help, so that it is skipped on incidents like this one. It counts at once.

    \b
    Examples:
      incidentmind mark-failed last 1 --reason "errors were back in two minutes"
      incidentmind mark-failed INC-42 "raise the pool size" --when 'spare_capacity<40'
    """
    session = Session(ctx, workspace, as_json)
    with session.memory() as memory:
        receipt = feedback.record_outcome(memory, incident, fix, Result.FAILED, reason=reason, when=typed.clause(when))
    session.emit(receipt, views.outcome)


def mark_worked(
    ctx: typer.Context,
    incident: IncidentRef,
    fix: FixRef,
    minutes: Minutes = None,
    workspace: Workspace = None,
    as_json: Json = False,
) -> None:
    """Record that a fix seems to have helped. It is provisional, and recommended only after `confirm`.

    \b
    Example:
      incidentmind mark-worked last 2 --minutes 12
    """
    session = Session(ctx, workspace, as_json)
    with session.memory() as memory:
        receipt = feedback.record_outcome(memory, incident, fix, Result.WORKED, minutes=minutes)
    session.emit(receipt, partial(views.outcome, workspace=session.workspace))


def confirm(
    ctx: typer.Context,
    incident: IncidentRef,
    cause: Annotated[str, typer.Option(metavar="TEXT", help="What the cause turned out to be.")],
    fix: Annotated[
        list[str] | None,
        typer.Option("--fix", metavar="FIX", help="A fix that worked. Repeatable. Default: those marked as working."),
    ] = None,
    step: Annotated[list[str] | None, typer.Option(metavar="TEXT", help="A runbook step. Repeat it, in order.")] = None,
    culprit: Annotated[
        str | None, typer.Option(metavar="SERVICE", help="The service, node or namespace at fault.")
    ] = None,
    kind: Annotated[
        str | None, typer.Option("--kind", metavar="KIND", help="A short label, such as disk-full.")
    ] = None,
    minutes: Minutes = None,
    lesson: Annotated[str | None, typer.Option(metavar="TEXT", help="One specific thing to remember.")] = None,
    no_llm: Annotated[bool, typer.Option("--no-llm", help="Do not let the model reword the lesson.")] = False,
    workspace: Workspace = None,
    as_json: Json = False,
) -> None:
    """Confirm an incident's cause and fix. Only this makes a precedent. Confirm again to correct yourself.

    \b
    Example:
      incidentmind confirm last --cause "Redis pool exhausted" --fix "raise the pool size to 200" --minutes 14
    """
    session = Session(ctx, workspace, as_json)
    with session.memory() as memory:
        receipt = feedback.confirm(
            memory,
            incident,
            cause,
            fixes=fix or (),
            steps=step or (),
            culprit=culprit,
            kind=kind,
            minutes=minutes,
            lesson=lesson,
        )
        if session.context.settings.llm.base_url and not (no_llm or lesson):
            with session.progress("Wording the lesson"):
                insights.reword(memory, receipt)
    session.emit(receipt, views.confirmation)
