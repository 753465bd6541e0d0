"""Grounds for care that are not outcomes: a skill's retirement, and what a challenge found."""

from collections.abc import Sequence

from incidentmind.learning.boundaries import worked_past
from incidentmind.learning.genomes import Experience
from incidentmind.learning.knowledge import Knowledge
from incidentmind.model.challenge import Proposal
from incidentmind.model.skill import Genome


def retirement(knowledge: Knowledge, genome: Genome) -> str:
    """Of a genome that is retired."""
    *_, last = (each for each in knowledge.revisions if each.retired and each.concerns(genome.ids))
    return f"Skill {last.skill} is retired" + (f": {last.reason.rstrip('.')}." if last.reason else ".")


def open_proposals(knowledge: Knowledge, genome: Genome, history: Sequence[Experience]) -> list[Proposal]:
    """The gaps from the last challenge that nobody has closed, by accepting a limit or by a success there."""
    challenge = knowledge.last_challenge(genome.ids)
    return [
        proposal
        for proposal in (challenge.proposals if challenge else [])
        if str(proposal.fails_when) not in genome.invalidating
        and not worked_past(proposal.fails_when, (each.trial for each in history))
    ]
