"""Common failure modes, for the day when memory has nothing to say."""

from incidentmind.analysis.catalog.entries import FailureMode
from incidentmind.analysis.catalog.matching import Catalog, Match

__all__ = ["Catalog", "FailureMode", "Match"]
