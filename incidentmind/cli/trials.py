from typing import Annotated

import typer

from incidentmind.cli.options import Json, Workspace
from incidentmind.cli.session import Session
from incidentmind.views.demo import scene_screen
from incidentmind.views.evaluation import evaluation
from incidentmind.workflows import evaluation as replay
from incidentmind.workflows.cases import read_cases
from incidentmind.workflows.demo import Story, play


def demo(ctx: typer.Context, workspace: Workspace = None, as_json: Json = False) -> None:
    """Run the real pipeline over the sample incidents, in a throw-away memory. Yours is not touched.

    \b
    Example:
      incidentmind demo
    """
    session = Session(ctx, workspace, as_json)
    if session.as_json:
        session.emit(Story(scenes=list(play())), str)
        return
    for scene in play():
        session.show(scene_screen(scene))
    session.write("\nNow yours: incidentmind investigate --alert alert.json --logs app.log\n")


def evaluate(
    ctx: typer.Context,
    cases: Annotated[str, typer.Argument(metavar="CASES", help="A cases.jsonl, or its folder.")],
    limit: Annotated[int | None, typer.Option(metavar="N", min=1, help="Only the first N cases.")] = None,
    llm: Annotated[bool, typer.Option("--llm", help="Ask the configured model too, and compare.")] = False,
    workspace: Workspace = None,
    as_json: Json = False,
) -> None:
    """Replay labelled incidents in a throw-away memory, with memory on and off, and score the answers.

    \b
    Example:
      incidentmind eval sample_incidents/cases.jsonl
    """
    session = Session(ctx, workspace, as_json)
    labelled = read_cases(cases)[:limit]
    with session.progress("Replaying", len(labelled)) as advance:
        result = replay.evaluate(labelled, session.context, use_llm=llm, on_case=advance)
    session.emit(result, evaluation)
