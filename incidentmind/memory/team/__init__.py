"""Team memory: the event log, shared through a Hindsight bank. Nothing more is imported until one is configured."""

from incidentmind.config.context import Context
from incidentmind.tracing import Done, skipped

UNCONFIGURED = "no server configured"


def check(context: Context) -> Done:
    """For `doctor`: whether the server answers and takes the key. Nothing is written."""
    if not context.settings.hindsight.url:
        return skipped(UNCONFIGURED)
    from incidentmind.memory.team import sync

    return sync.check(context)
