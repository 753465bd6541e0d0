"""The screen of `insight list`."""

from rich.console import Group, RenderableType

from incidentmind.model.insight import PERSON, Insight
from incidentmind.views.style import FAINT, NAME, hanging, joined, text
from incidentmind.workflows.insights import InsightListing


def listing(found: InsightListing) -> RenderableType:
    if not found.total:
        return text("No insights. `incidentmind confirm` derives one, and `incidentmind insight add` takes yours.")
    rows = ((text((each.id, NAME)), Group(text(each.text), _details(each))) for each in found.insights)
    return Group(hanging(rows, gap=2), text(f"{len(found.insights):,} of {found.total:,}", style=FAINT))


def _details(insight: Insight) -> RenderableType:
    source = f"by {insight.author}" if insight.source == PERSON else f"from {insight.source}"
    details = (insight.type, f"{insight.confidence:.2f}", insight.incident or "", source, ", ".join(insight.tags))
    return text(joined(details), style=FAINT)
