"""The event log, its indexes, recall and team sync."""
