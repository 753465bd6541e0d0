"""Tells a lesson that someone could act on from one that could be said of any system."""

import re
from functools import cache

from incidentmind.model.words import stem, telling_words

ENOUGH = 2.0  # in concrete words
ENOUGH_FOR_A_MAXIM = 4.0  # "X is important" has to name more before it says anything
BROAD_WORD = 0.5
LETTERS_PER_IDEOGRAPHIC_WORD = 3

# Words that fit a lesson from any incident at all.
_EMPTY = """
action adequate ahead always anything appropriate assume attention avoid aware basic best better big blameless break
bug careful carefully cause caution clear clearly closely collaborate collaboration common communicate communication
complex complexity critical crucial culture detect detection do document documentation don double early earlier easy
effective effectively engineer enough ensure essential eventually ever every everyone everything expect eye fast faster
find first fix fixed focus follow frequently future go going good great handle happen hard harder help helpful idea
importance important improve improvement inform invest job just keep key know knowledge learn learned learnt lesson
less let like look lot made maintain make manage matter maybe mind mistake must necessary need never next no not
nothing observability often ok okay one oncall ops panic pay people place plan planning possible practice prepare
prepared prevent prevention priority proactive proactively procedure process proper properly quick quickly quality
really regular regularly reliability reliable remember resilience resilient resolution resolve respond review right
risk risky robust root run safe safety save simple solve sometimes soon sooner stability stable stakeholder stay stuff
success sure take team teamwork test testing thing think thorough thoroughly training try trust understand up use
useful usually valuable verify vital watch way well whenever work worked your again other them those out how why
back date kept large message off read safer small
"""
# Parts that every system has. They say something only beside other words.
_BROAD = """
automate automation backup cache capacity change cluster config configuration cpu dashboard data database dependency
deploy deployment disk infrastructure load log logging memory metric network release resource restart rollback runbook
scale security traffic update upgrade usage
"""
_MAXIM = (
    r"\b(?:is|are) (?:\w+ )?(?:important|key|essential|crucial|critical|vital|good|bad|hard|useful|helpful)\b"
    r"|\bbest practices?\b|\bcareful\b|\bmatters?\W*$|\b(?:needs?|have|add) (?:more|better)\b|\bkeep an eye\b"
)
_NAME_OR_NUMBER = r"\d|[^\W_][_./=][^\W_]"


@cache
def _stems(words: str) -> frozenset[str]:
    return frozenset(map(stem, words.split()))


def concrete_words(text: str) -> list[str]:
    """The stems that tie a text to one system or one fault."""
    return [word for word in telling_words(text) if word not in _stems(_EMPTY) and word not in _stems(_BROAD)]


def substance(text: str) -> float:
    """About how many concrete words the text is worth."""
    words = sum(len(word) / LETTERS_PER_IDEOGRAPHIC_WORD if word[0] >= "\u3000" else 1 for word in concrete_words(text))
    broad = sum(word in _stems(_BROAD) for word in telling_words(text))
    exact = sum(bool(re.search(_NAME_OR_NUMBER, token)) for token in set(text.split()))
    # However many broad words there are, they are not enough alone.
    return words + exact + min(BROAD_WORD * broad, ENOUGH - BROAD_WORD)


def lack_of(text: str) -> str | None:
    """What a banal lesson lacks. None for a specific one."""
    is_maxim = re.search(_MAXIM, " ".join(text.casefold().split()))
    if substance(text) >= (ENOUGH_FOR_A_MAXIM if is_maxim else ENOUGH):
        return None
    if concrete_words(text):
        return "it does not say what happens, under which condition, or what to do about it"
    return "it names no specific service, symptom, setting or number"
