"""Whether a text names a fix that is skipped or forbidden today. In doubt it does: an idea lost costs little."""

import re
from copy import deepcopy

from incidentmind.learning.advice import Advice
from incidentmind.learning.places import without_place
from incidentmind.model.report import Origin
from incidentmind.model.words import telling_words
from incidentmind.rules.actions import Action, mentions
from incidentmind.rules.actions.vocabulary import BY_NAME, NEGATIONS

SHARED_WORDS = 0.75  # of a skipped fix's telling words
# "Why not restart it?" is advice, so negations are not believed.
_NEGATION = re.compile(rf"\b(?:{'|'.join(sorted(NEGATIONS, key=len, reverse=True))}|rather than)\b", re.IGNORECASE)
_DECORATION = str.maketrans({"\u2019": "'", "\u2010": "-", **dict.fromkeys('*~"()[]\u201c\u201d\u2014', " ")})


class Bans:
    def __init__(self, advice: Advice, source: str) -> None:
        """`source` is all that the model read."""
        self._skipped = [without_place(each.text) for each in advice.skipped]
        self._places = [place.casefold() for place in (advice.today.service, advice.today.culprit) if place]
        self._source = source.casefold()
        # Constraints and policy answer only to a proposal, which leaves its mark, so a copy is asked.
        self._rehearsal = deepcopy(advice)

    def cover(self, text: str) -> bool:
        affirmed = _NEGATION.sub(" ", text.translate(_DECORATION))
        actions = [self._placed(action) for action in (*mentions(text), *mentions(affirmed))]
        if any(self._repeats(skipped, affirmed, actions) for skipped in self._skipped):
            return True
        return any(map(self._is_ruled_out, dict.fromkeys((text, affirmed, *map(_worded, actions)))))

    def _is_ruled_out(self, text: str) -> bool:
        return not self._rehearsal.propose(text, Origin.LLM) and self._rehearsal.skipping(text) is not None

    def _placed(self, action: Action) -> Action:
        """A name that the model made up, such as "the app server", may mean today's service."""
        return action if action.target and action.target in self._source else action._replace(target=None)

    def _repeats(self, skipped: str, text: str, actions: list[Action]) -> bool:
        words = set(telling_words(skipped))
        said = {word for piece in text.split() for word in telling_words(piece)}
        if skipped.casefold() in text.casefold() or (words and len(words & said) >= SHARED_WORDS * len(words)):
            return True
        bans = [ban for action in mentions(skipped) for ban in self._widened(action)]
        return any(ban.covers(action, ban.target) for ban in bans for action in actions)

    def _widened(self, ban: Action) -> list[Action]:
        """A setting is banned whoever owns it, and a fix that names no place is banned on today's."""
        if ban.verb and BY_NAME[ban.verb].on_setting:
            return [ban._replace(target=None)]
        return [ban] if ban.target or not self._places else [ban._replace(target=place) for place in self._places]


def _worded(action: Action) -> str:
    place = f"on {action.target}" if action.setting and action.target else action.target
    amount = f"to {action.amount}" if action.amount else None
    return " ".join(filter(None, ((action.verb or "").replace("_", " "), action.setting, place, amount)))
