"""Up to three explanations, from memory, the catalog and the bare evidence."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from incidentmind.analysis.calibration import UNVALIDATED_CAP, calibrated
from incidentmind.analysis.case import Case
from incidentmind.analysis.catalog import Match
from incidentmind.analysis.checks import check_for
from incidentmind.analysis.doubt import cause_key, doubted_causes
from incidentmind.learning.genomes import KNOWN_FROM, PROBABLE_FROM
from incidentmind.learning.places import same
from incidentmind.learning.profiles import Profile, profiles_of
from incidentmind.model.report import Forecast, Hypothesis, Origin
from incidentmind.model.skill import Zone
from incidentmind.model.words import overlap, shorten
from incidentmind.rules.actions import retarget
from incidentmind.rules.applicability import facts_at

MAX_HYPOTHESES = 3
CITED_EVIDENCE = 4
CITED_INCIDENTS = 10
RIVALRY = 0.06  # a cause that fits this much less is e times less likely
UNSEEN_FIT = 0.62  # how well "something that memory has not seen" always fits
SINGLE_DOUBT = 0.25  # the chance that one precedent misleads; it shrinks with each further one
FIT_PER_STRENGTH = 1.4  # puts a match in the catalog on the scale of a precedent's fit
UNSEEN_SIGN_LEAD = 2.2  # for the plain sign of a fault that no applicable incident showed
ELSEWHERE_SHARE = 0.5
WEAKEST_MATCH = 0.15
SYMPTOMS_ONLY = 0.31  # a match on general symptoms stays below this, however many agree
BARE_EVIDENCE_STRENGTH = 0.1
DOUBTED_SHARE = 0.4
REPEATS_FROM = 0.75  # the share of its words that a catalog cause has in common with a remembered one


@dataclass
class Candidate:
    hypothesis: Hypothesis
    strength: float
    match: Match | None = None
    profile: Profile | None = None


def form_hypotheses(case: Case) -> list[Candidate]:
    """Sets the case's hypotheses and its forecast, and returns what they were made from."""
    remembered = list(_from_memory(case))
    candidates = [*remembered, *_from_catalog(case, remembered)]
    candidates += _from_evidence(case, candidates)
    seen = {mode for each in case.applicable for mode in each.incident.signature.modes}
    # A remembered cause that barely fits gives way to a clear match in the catalog.
    candidates.sort(key=lambda candidate: -_standing(candidate, seen))
    candidates = _after_failures(case, _without_restatements(candidates))[:MAX_HYPOTHESES]
    ceiling = 1.0
    for candidate, following in zip(candidates, [*candidates[1:], None], strict=False):
        hypothesis = candidate.hypothesis
        chance = calibrated(candidate.strength, hypothesis.source, case.recollection.forecasts)
        hypothesis.confidence = round(min(chance, ceiling), 2)
        ceiling = min(hypothesis.confidence, 1 - sum(each.hypothesis.confidence for each in candidates))
        rival = following.profile if following else None
        hypothesis.check = check_for(case, hypothesis, candidate.match, candidate.profile, rival)
    case.hypotheses = [candidate.hypothesis for candidate in candidates]
    if candidates:
        first = case.hypotheses[0]
        case.forecast = Forecast(strength=round(candidates[0].strength, 3), **dict(first))
    return candidates


def _standing(candidate: Candidate, seen: set[str]) -> float:
    if candidate.profile:
        return candidate.profile.fit
    is_unseen = seen and candidate.match and candidate.match.signs and candidate.match.mode.kind not in seen
    return candidate.strength * FIT_PER_STRENGTH * (UNSEEN_SIGN_LEAD if is_unseen else 1)


def _without_restatements(candidates: list[Candidate]) -> list[Candidate]:
    """That requests fail is hardly a rival to the reason why they do, so it is kept only for want of a better."""
    telling = [each for each in candidates if not _restates(each)]
    if not candidates or _restates(candidates[0]):
        return candidates
    return telling if telling[1:] else candidates[:2]


def _restates(candidate: Candidate) -> bool:
    return candidate.profile is None and candidate.match is not None and candidate.match.strength < SYMPTOMS_ONLY


def _from_memory(case: Case) -> Iterator[Candidate]:
    profiles = profiles_of(case.applicable, case.today)
    odds = [math.exp(profile.fit / RIVALRY) for profile in profiles]
    total = sum(odds) + math.exp(UNSEEN_FIT / RIVALRY)
    for profile, odd in zip(profiles, odds, strict=True):
        support = sum(each.weight for each in profile.precedents)
        hypothesis = Hypothesis(
            cause=_cause(profile),
            culprit=profile.culprit,
            kind=profile.confirmation.kind,
            confidence=0.0,
            zone=_zone(support),
            source=Origin.MEMORY,
            evidence=_shared_evidence(case, profile),
            incidents=[each.incident.id for each in profile.precedents[:CITED_INCIDENTS]],
        )
        modes = profile.precedents[0].incident.signature.modes[:1]
        match = next((match for match in case.matches if match.mode.kind in modes), None)
        yield Candidate(hypothesis, odd / total * (1 - SINGLE_DOUBT / max(1.0, support)), match, profile)


def _cause(profile: Profile) -> str:
    """As it was confirmed where the culprit is the same, else reworded for today's."""
    confirmations = [each.incident.confirmations[0] for each in profile.precedents]
    if here := next((each for each in confirmations if same(each.culprit, profile.culprit)), None):
        return here.cause
    cause, old, new = profile.confirmation.cause, profile.confirmation.culprit or "", profile.culprit or ""
    reworded = retarget(cause, old, new)
    return reworded if reworded != cause else f"{cause} (then on {old}, now on {new})"


def _zone(support: float) -> Zone:
    return Zone.KNOWN if support >= KNOWN_FROM else Zone.PROBABLE if support >= PROBABLE_FROM else Zone.UNCERTAIN


def _shared_evidence(case: Case, profile: Profile) -> list[str]:
    then = {fact.what for each in profile.precedents for fact in each.incident.signature.facts}
    symptoms = [fact for fact in case.signature.facts if fact.is_symptom] or case.signature.facts
    telling = sorted(symptoms, key=lambda fact: (fact.what not in then, not fact.concerns(profile.culprit)))
    shared = [fact for fact in telling if fact.what in then] or telling
    return list(dict.fromkeys(fact.evidence for fact in shared))[:CITED_EVIDENCE]


def _from_catalog(case: Case, remembered: list[Candidate]) -> Iterator[Candidate]:
    told = {
        each.match.mode.kind
        for each in remembered
        if each.match and each.profile and each.profile.precedents[0].weight == 1
    }
    focus = case.today.culprit
    at_focus = {fact.evidence for fact in facts_at(case.signature, focus)}
    candidates = []
    for match in case.matches:
        is_here = focus is None or match.place in (None, focus) or match.evidence[0] in at_focus
        strength = UNVALIDATED_CAP * match.strength * (1 if is_here else ELSEWHERE_SHARE)
        if match.place is None or (match.strength < SYMPTOMS_ONLY and not is_here):
            # Where a symptom shows is seldom where to act.
            match = match._replace(place=case.header.service or focus)
        hypothesis = Hypothesis(
            cause=match.mode.cause,
            culprit=focus if is_here else match.place,
            kind=match.mode.kind,
            confidence=0.0,
            source=Origin.CATALOG,
            evidence=match.evidence[:CITED_EVIDENCE],
        )
        candidates.append(Candidate(hypothesis, strength, match))
    for candidate in sorted(candidates, key=lambda candidate: -candidate.strength):
        hypothesis = candidate.hypothesis
        repeats = any(overlap(hypothesis.cause, each.hypothesis.cause) >= REPEATS_FROM for each in remembered[:1])
        if (
            candidate.match
            and candidate.match.strength >= WEAKEST_MATCH
            and hypothesis.kind not in told
            and not repeats
        ):
            told.add(candidate.match.mode.kind)
            yield candidate


def _from_evidence(case: Case, others: list[Candidate]) -> list[Candidate]:
    """Trouble that nothing explains is still worth naming."""
    focus = case.today.culprit
    facts = [fact for fact in case.signature.facts if fact.is_trouble and (focus is None or fact.concerns(focus))]
    if not facts or any(same(each.hypothesis.culprit, focus) for each in others):
        return []
    hypothesis = Hypothesis(
        cause=f"Unrecognised fault{f' in {focus}' if focus else ''}: {shorten(facts[0].what, 120)}",
        culprit=focus,
        confidence=0.0,
        source=Origin.EVIDENCE,
        evidence=list(dict.fromkeys(fact.evidence for fact in facts))[:CITED_EVIDENCE],
    )
    return [Candidate(hypothesis, BARE_EVIDENCE_STRENGTH)]


def _after_failures(case: Case, candidates: list[Candidate]) -> list[Candidate]:
    """A cause that is in doubt goes last."""
    names = case.knowledge.names(case.today)
    doubted = doubted_causes(case.known, names) if case.known and case.request.use_memory else set()
    for candidate in candidates:
        if cause_key(candidate.hypothesis.cause) in doubted:
            candidate.strength *= DOUBTED_SHARE
            case.trace.warnings.append(
                f"Two fixes have failed here, so {candidate.hypothesis.cause!r} is in doubt. Consider escalating."
            )
    return sorted(candidates[:MAX_HYPOTHESES], key=lambda candidate: cause_key(candidate.hypothesis.cause) in doubted)
