"""Recall by meaning, on one machine. Nothing heavy loads until a text is embedded."""

from incidentmind.memory.meaning.searching import Meaning, check

__all__ = ["Meaning", "check"]
