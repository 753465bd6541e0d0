"""Where the fault is likely to be: from today's facts, the call graph, and what has pointed true before."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from incidentmind.analysis.graph import CallGraph
from incidentmind.learning.places import same
from incidentmind.memory.terms import pointer_terms
from incidentmind.model.report import Suspect
from incidentmind.model.signature import Channel, Fact
from incidentmind.rules.applicability import Precedent, Today, seat_of

Pointers = Mapping[int, tuple[int, int]]

# How often a fact of full weight is at the culprit, before memory says otherwise.
PRIOR = {Channel.STATE: 0.95, Channel.LOGS: 0.5, Channel.METRICS: 0.7, Channel.ALERT: 0.1}
COMPLAINER_SHARE = 0.4  # of the prior, for a place whose error names another
PRIOR_WORTH = 3.0  # in confirmed incidents
FURTHER_FACTS = (1.0, 0.3, 0.15, 0.1, 0.05)
EXPLAINED_SHARE = 0.5
CITED = 4
VOTERS = 5
VOTE_SHARPNESS = 3
VOTE_WORTH = 1.6  # times the leading score, when the voters agree
VOTE_DOUBT = 0.25
WEAKEST_VOTE = 0.02
WEAKEST_SCALE = 0.3


def rank_suspects(facts: list[Fact], pointers: Pointers, graph: CallGraph | None) -> list[Suspect]:
    pointing: defaultdict[str, list[tuple[float, str]]] = defaultdict(list)
    for fact in facts:
        for key, place in pointer_terms(fact):
            pointing[place].append((_chance(fact, place, *pointers.get(key, (0, 0))), fact.evidence))
    scores = {}
    for place, chances in pointing.items():
        chances.sort(key=lambda pair: -pair[0])
        scores[place] = sum(share * chance for share, (chance, _) in zip(FURTHER_FACTS, chances, strict=False))
    if graph:
        scores = _pass_blame_down(scores, graph)
    suspects = [
        Suspect(service=place, score=score, evidence=list(dict.fromkeys(cited for _, cited in pointing[place]))[:CITED])
        for place, score in scores.items()
    ]
    return sorted(suspects, key=lambda suspect: -suspect.score)


def _chance(fact: Fact, place: str, seen: int, hits: int) -> float:
    prior = PRIOR[fact.channel] * fact.weight**2
    if fact.blames and place != fact.blames:
        prior *= COMPLAINER_SHARE
    return (hits * fact.weight + PRIOR_WORTH * prior) / (seen + PRIOR_WORTH)


def _pass_blame_down(scores: dict[str, float], graph: CallGraph) -> dict[str, float]:
    """Trouble in a service is partly explained by trouble in what it calls."""
    return {
        place: score
        - EXPLAINED_SHARE * min(score, max((scores.get(callee, 0.0) for callee in graph.callees(place)), default=0.0))
        for place, score in scores.items()
    }


def with_votes(suspects: list[Suspect], applicable: Sequence[Precedent], today: Today) -> list[Suspect]:
    """Add memory's say: the culprits of incidents in which the same things happened in the same places."""
    votes: defaultdict[str, float] = defaultdict(float)
    for precedent in applicable[:VOTERS]:
        past = precedent.incident
        if past.culprit and past.culprit != seat_of(past) and same(past.service, today.service):
            votes[past.culprit] += precedent.score**VOTE_SHARPNESS
        elif past.culprit:
            votes[past.culprit] += (precedent.score * precedent.in_place) ** VOTE_SHARPNESS
    by_place = {suspect.service.casefold(): suspect.model_copy() for suspect in suspects}
    top = max([WEAKEST_SCALE, *(suspect.score for suspect in suspects)])
    for culprit, vote in votes.items():
        if vote >= WEAKEST_VOTE:
            suspect = by_place.setdefault(culprit.casefold(), Suspect(service=culprit, score=0.0))
            suspect.score += VOTE_WORTH * top * vote / (sum(votes.values()) + VOTE_DOUBT)
    return sorted(by_place.values(), key=lambda suspect: -suspect.score)
