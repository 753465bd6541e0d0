"""Alerts, as pasted or as monitoring systems send them."""

from incidentmind.evidence.alerts.reading import MAX_ALERT_BYTES, read_alert

__all__ = ["MAX_ALERT_BYTES", "read_alert"]
