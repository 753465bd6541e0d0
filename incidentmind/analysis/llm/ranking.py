"""Where the model's hypotheses and fixes go among the findings. The model has no say in it."""

from copy import deepcopy

from incidentmind.analysis.calibration import UNVALIDATED_CAP
from incidentmind.analysis.case import Case
from incidentmind.analysis.hypotheses import BARE_EVIDENCE_STRENGTH, MAX_HYPOTHESES, REPEATS_FROM
from incidentmind.learning.advice import Advice
from incidentmind.learning.places import same
from incidentmind.model.report import Forecast, Hypothesis, Origin
from incidentmind.model.words import overlap

IDEA_STRENGTH = 0.15  # under a clear match in the catalog, and over a weak one


def add_hypotheses(case: Case, ideas: list[Hypothesis]) -> int:
    """How many found a place. None is more confident than the best that the evidence gave without a model."""
    found = case.hypotheses
    fixed = max((at for at, each in enumerate(found, 1) if each.source is Origin.MEMORY), default=0)
    ceiling = min(
        UNVALIDATED_CAP,
        found[max(fixed - 1, 0)].confidence if found else BARE_EVIDENCE_STRENGTH,
        max(0.0, 1 - sum(each.confidence for each in found)),
    )
    trouble = {fact.evidence for fact in case.signature.facts if fact.is_trouble}
    ranked = list(found)
    for idea in ideas:
        if any(_repeats(idea, each) for each in ranked):
            continue
        earned = BARE_EVIDENCE_STRENGTH if trouble.isdisjoint(idea.evidence) else IDEA_STRENGTH
        idea.confidence = round(min(earned, ceiling), 2)
        ceiling = idea.confidence / 2
        place = next((at for at in range(fixed, len(ranked)) if _leads(idea, ranked[at])), len(ranked))
        ranked.insert(place, idea)
    case.hypotheses = ranked[:MAX_HYPOTHESES]
    if ranked and (first := ranked[0]).source is Origin.LLM:
        case.forecast = Forecast(strength=first.confidence, **dict(first))
    return sum(each.source is Origin.LLM for each in case.hypotheses)


def _repeats(idea: Hypothesis, known: Hypothesis) -> bool:
    is_alike = overlap(idea.cause, known.cause) >= REPEATS_FROM and same(idea.culprit, known.culprit)
    return is_alike and known.source is not Origin.EVIDENCE


def _leads(idea: Hypothesis, known: Hypothesis) -> bool:
    """On a tie, a named cause comes before "unrecognised fault" and after all else."""
    return (idea.confidence, known.source is Origin.EVIDENCE) > (known.confidence, False)


def add_fixes(advice: Advice, texts: list[str]) -> int:
    """How many were offered. None may take a rank that is already on the screen, since a person may type it."""
    shown = advice.fixes
    rehearsal = deepcopy(advice)
    for text in texts:
        rehearsal.propose(text, Origin.LLM)
    if rehearsal.fixes[: len(shown)] != shown:
        return 0
    return sum(advice.propose(text, Origin.LLM) for text in texts)
