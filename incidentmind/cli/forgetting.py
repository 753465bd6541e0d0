from typing import Annotated

import typer

from incidentmind.cli.options import IncidentRef, Json, Workspace, Yes
from incidentmind.cli.session import Session
from incidentmind.model.words import counted
from incidentmind.views import receipts as views
from incidentmind.workflows import forgetting


def unlearn(
    ctx: typer.Context,
    incident: IncidentRef,
    fix: Annotated[str | None, typer.Argument(metavar="[FIX]", help="Only this fix's outcomes.")] = None,
    workspace: Workspace = None,
    as_json: Json = False,
) -> None:
    """Withdraw a wrong record from recommendations. The audit trail keeps it.

    \b
    Examples:
      incidentmind unlearn INC-42 "restart the pods"
      incidentmind unlearn INC-42
    """
    session = Session(ctx, workspace, as_json)
    with session.memory() as memory:
        receipt = forgetting.unlearn(memory, incident, fix)
    session.emit(receipt, views.unlearned)


def reset(
    ctx: typer.Context,
    prefix: Annotated[str, typer.Option("--prefix", metavar="PREFIX", help="The start of the ids. Never a pattern.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would be erased.")] = False,
    yes: Yes = False,
    workspace: Workspace = None,
    as_json: Json = False,
) -> None:
    """Erase the incidents whose id starts with a prefix, and all that is derived from them. There is no undo.

    With a team's server, they are erased there too, and for every teammate.

    \b
    Example:
      incidentmind reset --prefix CI- --yes
    """
    session = Session(ctx, workspace, as_json)
    with session.memory() as memory:
        receipt = forgetting.preview_reset(memory, prefix)
        if receipt.incidents and not dry_run:
            if not yes and not session.as_json:
                session.warn(receipt.warnings)
                receipt.warnings = []
                session.show(views.reset(receipt))
            where = ", here and for the whole team" if receipt.server else ""
            session.require_approval(f"Erase {counted(len(receipt.incidents), 'incident')} for good{where}?", yes)
            with session.progress("Erasing"):
                receipt = forgetting.reset(memory, receipt)
    session.emit(receipt, views.reset)


def link(
    ctx: typer.Context,
    fix: Annotated[str, typer.Argument(metavar="FIX", help="One wording.")],
    same_as: Annotated[str, typer.Argument(metavar="OTHER", help="The other.")],
    undo: Annotated[bool, typer.Option("--undo", help="Part them again.")] = False,
    workspace: Workspace = None,
    as_json: Json = False,
) -> None:
    """Say that two wordings are one fix, where the parser cannot tell. Their outcomes then count together.

    \b
    Example:
      incidentmind link "run kick-cache.sh" "restart redis"
    """
    session = Session(ctx, workspace, as_json)
    with session.memory(create=True) as memory:
        receipt = forgetting.link(memory, fix, same_as, undo=undo)
    session.emit(receipt, views.link)
