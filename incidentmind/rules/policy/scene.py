"""Where and when a fix would be done, and what has been done there already."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from incidentmind.model.conditions import Conditions

ENV_SPELLINGS = {"production": "prod", "prd": "prod", "stage": "staging", "development": "dev"}


@dataclass(frozen=True)
class Scene:
    now: datetime
    service: str | None
    culprit: str | None
    env: str | None
    conditions: Conditions
    places: tuple[str, ...] = ()  # all that the evidence names
    ran: frozenset[str] = frozenset()  # actions that may be in effect
    completed: frozenset[str] = frozenset()  # and those that are known to be
    risk_spent: int = 0

    @property
    def own_places(self) -> list[str]:
        """What a fix that names no place may act on, the likeliest first."""
        return list(dict.fromkeys(place for place in (self.service, self.culprit) if place))

    def may_be_in(self, envs: Sequence[str] | None) -> bool:
        """An environment that is not known may be any."""
        return not envs or not self.env or _env_key(self.env) in map(_env_key, envs)


def _env_key(env: str) -> str:
    key = env.strip().casefold()
    return ENV_SPELLINGS.get(key, key)
