import os
from typing import Annotated

import typer

from incidentmind.cli.app import PLAIN_HELP
from incidentmind.cli.options import Json, Workspace
from incidentmind.cli.session import Session
from incidentmind.config.home import Home
from incidentmind.config.settings import KEYS, variable_for
from incidentmind.model.base import Record
from incidentmind.views import settings as views
from incidentmind.workflows import settings
from incidentmind.workflows.doctor import check_up

app = typer.Typer(
    help="Read and change settings. A flag wins over the environment, and that over config.toml.",
    epilog="Example: incidentmind config set hindsight.url http://localhost:8888",
    **PLAIN_HELP,
)
Key = Annotated[str, typer.Argument(metavar="KEY", help="Such as llm.model.", autocompletion=lambda: KEYS)]


class Location(Record):
    path: str


@app.command()
def init(ctx: typer.Context, workspace: Workspace = None, as_json: Json = False) -> None:
    """Create config.toml. Settings that are already there stay.

    \b
    Example:
      incidentmind config init
    """
    session = Session(ctx, workspace, as_json)
    settings.change(Home.find(os.environ), {})
    session.emit(settings.all_settings(session.context), views.setting_list)


@app.command()
def get(ctx: typer.Context, key: Key, workspace: Workspace = None, as_json: Json = False) -> None:
    """Print the value in force for one setting.

    \b
    Example:
      incidentmind config get llm.model
    """
    session = Session(ctx, workspace, as_json)
    found = settings.setting(session.context, key)
    session.emit_text(found, views.value(found))


@app.command("set")
def set_(
    ctx: typer.Context,
    key: Key,
    value: Annotated[str, typer.Argument(metavar="VALUE", help="An empty one turns a service off.")],
    workspace: Workspace = None,
    as_json: Json = False,
) -> None:
    """Write one setting to config.toml.

    \b
    Example:
      incidentmind config set llm.timeout 10
    """
    session = Session(ctx, workspace, as_json)
    settings.change(Home.find(os.environ), {key: value})
    found = settings.setting(session.context, key)
    if found.origin == "environment":
        session.warn([f"{variable_for(found.key)} is set, and wins over the file."])
    session.emit_text(found, f"{found.key} = {views.value(found)}")


@app.command()
def show(ctx: typer.Context, workspace: Workspace = None, as_json: Json = False) -> None:
    """List every setting, its value and where that comes from.

    \b
    Example:
      incidentmind config show
    """
    session = Session(ctx, workspace, as_json)
    session.emit(settings.all_settings(session.context), views.setting_list)


@app.command()
def path(ctx: typer.Context, workspace: Workspace = None, as_json: Json = False) -> None:
    """Print where config.toml is.

    \b
    Example:
      incidentmind config path
    """
    location = Location(path=str(Home.find(os.environ).config_file))
    Session(ctx, workspace, as_json).emit_text(location, location.path)


def doctor(ctx: typer.Context, workspace: Workspace = None, as_json: Json = False) -> None:
    """Check the config, the memory's integrity and each configured service, and rebuild the indexes.

    Exits 1 if a check fails.

    \b
    Example:
      incidentmind doctor
    """
    session = Session(ctx, workspace, as_json)
    with session.progress("Checking"):
        checkup = check_up(os.environ, session.workspace)
    session.emit(checkup, views.checkup)
    raise typer.Exit(0 if checkup.ok else 1)
