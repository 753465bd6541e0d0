"""`import`: an export, past incidents or postmortems become events. `docs/import-export.md` gives the rules."""

from incidentmind.workflows.importing.files import read_files
from incidentmind.workflows.importing.merging import ImportReceipt, bring_in
from incidentmind.workflows.importing.signatures import observe_all

__all__ = ["ImportReceipt", "bring_in", "observe_all", "read_files"]
