"""The screen of `eval`."""

from collections.abc import Iterable, Sequence

from rich.console import Group, RenderableType

from incidentmind.model.words import counted
from incidentmind.views.style import FAINT, GOOD, Part, section, table, text
from incidentmind.workflows.evaluation import Evaluation

MEANINGS = {
    "top1": "the culprit is the first suspect",
    "top3": "it is among the first three",
    "kind": "the first hypothesis has the right kind",
    "kind_seen": "the same, where that kind came up before",
    "repeat": "a repeat recalls its own earlier incident first",
    "named": "some hypothesis names the culprit and the fault",
    "ece": "calibration error; lower is better",
    "sure": "answers at confidence 0.7 or more",
    "sure_right": "how many of those are right",
}
BAR_WIDTH = 20


def _share(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def evaluation(result: Evaluation) -> RenderableType:
    sides = {"Memory on": result, "Memory off": result.without_memory}
    if result.without_llm:
        sides["No model"] = result.without_llm
    figures: Iterable[Sequence[Part]] = (
        (name, *(_share(getattr(side, name)) for side in sides.values()), (meaning, FAINT))
        for name, meaning in MEANINGS.items()
    )
    curve: Iterable[Sequence[Part]] = (
        (
            f"{point.first}-{point.last}",
            *map(_share, (point.top1, point.top1_without_memory, point.kind)),
            ("█" * round(BAR_WIDTH * (point.kind or 0)), GOOD),
        )
        for point in result.learning_curve
    )
    bins = (
        (f"{each.low:.1f}-{each.high:.1f}", str(each.cases), _share(each.confidence), _share(each.right))
        for each in result.calibration
    )
    effect = result.memory_effect
    failed = f" The model failed on {result.llm_failures}." if result.llm_failures else ""
    return Group(
        text((f"Replayed {counted(result.cases, 'case')} in a throw-away memory.{failed}", "bold")),
        section("Figures", table(("", *sides, ""), figures, whole=tuple(sides))),
        section("Learning curve", table(("Cases", "top1", "top1, off", "kind", ""), curve)),
        section("Calibration", table(("Confidence", "Cases", "Said", "Was right"), bins)),
        section(
            "What memory changed",
            text(f"Better in {effect.better}, worse in {effect.worse}."),
            text(f"Of the culprit alone: better in {effect.culprit_better}, worse in {effect.culprit_worse}."),
        ),
    )
