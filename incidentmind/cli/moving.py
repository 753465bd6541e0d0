import io
import sys
from pathlib import Path
from typing import Annotated

import typer

from incidentmind.cli.options import Json, Workspace
from incidentmind.cli.session import Session
from incidentmind.errors import ServiceError, StorageError
from incidentmind.memory.meaning import Meaning
from incidentmind.memory.store import Memory
from incidentmind.views import moving as views
from incidentmind.workflows import exporting, importing


def import_(
    ctx: typer.Context,
    files: Annotated[
        list[str],
        typer.Argument(metavar="FILE...", help="An export, JSON Lines, CSV, a postmortem or a folder of them, or -."),
    ],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check the files and count, but write nothing.")] = False,
    workspace: Workspace = None,
    as_json: Json = False,
) -> None:
    """Bring in an export, past incidents, a PagerDuty export or Markdown postmortems. It is all or nothing.

    \b
    Examples:
      incidentmind import incidents.csv --dry-run
      incidentmind import postmortems/
    """
    session = Session(ctx, workspace, as_json)
    with session.progress("Reading"):
        haul = importing.read_files(files)
    with session.progress("Reading evidence", len(haul.incidents)) as advance:
        sightings = importing.observe_all(haul.incidents, session.context, advance)
    with session.memory(create=not dry_run) as memory:
        with session.progress("Importing", haul.size) as advance:
            receipt = importing.bring_in(memory, haul, sightings, dry_run=dry_run, advance=advance)
        session.emit(receipt, views.imported)
        if session.context.settings.recall.semantic and not dry_run:
            _embed(session, memory)


def _embed(session: Session, memory: Memory) -> None:
    """Now, while nobody is in a hurry. The import stands whatever comes of this."""
    try:
        meaning = Meaning(memory)
        with session.progress("Embedding", meaning.vectors.waiting) as advance:
            meaning.embed_all(advance)
    except (ServiceError, StorageError) as error:
        session.warn([f"meaning: {error}"])


def export(
    ctx: typer.Context,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write it here, replacing the file.")
    ] = None,
    form: Annotated[
        exporting.Format | None,
        typer.Option("--format", case_sensitive=False, help="Default: csv for a .csv file, else jsonl."),
    ] = None,
    workspace: Workspace = None,
    as_json: Json = False,
) -> None:
    """Write out the whole audit log (jsonl), or a table of incidents (csv).

    \b
    Examples:
      incidentmind export --output memory.jsonl
      incidentmind export --format csv
    """
    session = Session(ctx, workspace, as_json)
    form = form or exporting.format_for(output)
    with session.memory() as memory:
        receipt = exporting.receipt_for(memory, form)
        if output and str(output) != "-":
            with session.progress("Exporting"):
                exporting.save(memory, form, output)
            receipt.output = str(output)
        elif session.as_json:
            receipt.text = "".join(exporting.lines(memory, form))
        else:
            if isinstance(sys.stdout, io.TextIOWrapper):  # an export is the same bytes in every locale
                sys.stdout.reconfigure(encoding="utf-8", newline="")
            for line in exporting.lines(memory, form):
                session.write(line)
            return
    session.emit(receipt, views.exported)
