"""Incident triage that remembers. The supported Python API is the names in `__all__`; all else may change."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from incidentmind.errors import IncidentMindError
from incidentmind.version import __version__

if TYPE_CHECKING:
    from incidentmind.api import investigate
    from incidentmind.model.report import Report

__all__ = ["IncidentMindError", "Report", "__version__", "investigate"]

_LAZY = {"investigate": "incidentmind.api", "Report": "incidentmind.model.report"}


def __getattr__(name: str) -> Any:
    # The command line passes through this module too, and must not pay for what it does not use.
    if name not in _LAZY:
        raise AttributeError(f"module 'incidentmind' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
