"""Evidence that the tool gathers for itself, from the sources in the config. `docs/live-evidence.md` has the rules."""

from incidentmind.config.context import Context
from incidentmind.tracing import Done, skipped


def is_configured(context: Context) -> bool:
    return bool(context.settings.sources or context.settings.prometheus.url)


def check(context: Context) -> Done:
    """For `doctor`: whether each source is well formed, its program is there, and Prometheus takes its query."""
    if not is_configured(context):
        return skipped("no sources and no prometheus.url")
    from incidentmind.evidence.live.checking import check_sources

    return check_sources(context)
