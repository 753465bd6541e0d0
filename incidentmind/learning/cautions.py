"""Grounds for care that are not outcomes: a skill's age, its retirement, and what a challenge found."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple, Self

from incidentmind.config.context import Context
from incidentmind.learning.boundaries import worked_past
from incidentmind.learning.genomes import Experience
from incidentmind.learning.knowledge import Knowledge
from incidentmind.model.challenge import Proposal
from incidentmind.model.events import Result
from incidentmind.model.skill import Freshness, Genome
from incidentmind.model.words import counted


class Calendar(NamedTuple):
    now: datetime
    stale_days: int

    @classmethod
    def of(cls, context: Context) -> Self:
        return cls(context.clock(), context.settings.skills.stale_days)

    def freshness(self, genome: Genome) -> Freshness:
        """Of a genome that has a success."""
        last = max(tried.time for tried in genome.history if tried.result is Result.WORKED)
        days = max(0, (self.now - last).days)  # a teammate's clock may run ahead
        return Freshness(last_validated=last, days=days, stale=days >= self.stale_days)


def stale_warning(freshness: Freshness) -> str | None:
    if not freshness.stale:
        return None
    when = f"{counted(freshness.days, 'day')} ago ({freshness.last_validated:%Y-%m-%d})"
    return f"Stale: last validated {when}, so check that it still fits."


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
