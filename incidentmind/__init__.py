"""Incident triage that remembers."""
