"""Readers for alerts, logs, cluster state, metrics and topology."""
