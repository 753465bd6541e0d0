"""The `llm` stage: compose, ask, guard, rank."""

from functools import partial
from typing import Any

from incidentmind.analysis.case import Case
from incidentmind.analysis.llm.client import Chat
from incidentmind.analysis.llm.guards import Guards
from incidentmind.analysis.llm.prompt import compose
from incidentmind.analysis.llm.proposal import MAX_FIXES, MAX_IDEAS, read_proposal
from incidentmind.analysis.llm.ranking import add_fixes, add_hypotheses
from incidentmind.analysis.llm.requests import Attempt
from incidentmind.analysis.reporting import report_of
from incidentmind.model.base import Record
from incidentmind.model.words import counted
from incidentmind.tracing import Done, empty, ok

MAX_WEIGHED = 10  # of each kind of step, however many the model sends


class Preview(Record):
    request: dict[str, Any]  # the body, exactly
    tokens: int  # an estimate
    budget: int
    cuts: list[str]
    not_asked: str | None  # why a real run would not send it
    warnings: list[str]


def preview(case: Case, not_asked: str | None) -> Preview:
    settings = case.context.settings.llm
    attempt = Attempt.first(settings, partial(compose, report_of(case)))
    return Preview(
        request=attempt.body,
        tokens=attempt.prompt.tokens,
        budget=settings.prompt_tokens,
        cuts=list(attempt.prompt.cuts),
        not_asked=not_asked,
        warnings=case.trace.warnings,
    )


def consult(case: Case) -> Done:
    with Chat(case.context, partial(compose, report_of(case))) as chat:
        proposal = chat.ask(read_proposal)
    case.trace.warnings += [f"llm: {warning}" for warning in chat.warnings]
    guards = Guards(case, chat.attempt.prompt, chat.cleaned)
    case.explanation = guards.explanation(proposal.explanation)
    ideas = list(filter(None, map(guards.hypothesis, proposal.hypotheses[:MAX_WEIGHED])))
    texts = list(filter(None, map(guards.fix, proposal.fixes[:MAX_WEIGHED])))
    hypotheses = add_hypotheses(case, ideas[:MAX_IDEAS])
    fixes = add_fixes(case.advice, texts[:MAX_FIXES]) if case.advice else 0
    added = f"{counted(hypotheses, 'hypothesis', 'hypotheses')}, {counted(fixes, 'fix', 'fixes')}"
    reasons = ", ".join(f"{reason}: {count}" for reason, count in guards.removed.items())
    removed = f"{guards.removed.total()} removed" + (f" ({reasons})" if reasons else "")
    detail = f"{chat.cleaned(chat.attempt.model)} added {added}; {removed}"
    return ok(detail) if case.explanation or hypotheses or fixes else empty(detail)
