"""The optional language model: it proposes, and code decides. Nothing more is imported until one is used."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from incidentmind.analysis.case import Case
from incidentmind.analysis.reporting import report_of
from incidentmind.config.context import Context
from incidentmind.tracing import Done, skipped

if TYPE_CHECKING:
    from incidentmind.analysis.llm.consulting import Preview

UNCONFIGURED = "no model configured"


def reason_not_to_ask(case: Case) -> str | None:
    if not case.request.use_llm:
        return "--no-llm"
    if not case.context.settings.llm.base_url:
        return UNCONFIGURED
    alert = case.evidence.alert
    shows_trouble = case.hypotheses or case.is_troubled or (alert and alert.firing)
    return None if shows_trouble and not report_of(case).healthy else "nothing wrong to explain"


def consult(case: Case) -> Done:
    """The `llm` stage. If the model fails, the case is left as it was."""
    if reason := reason_not_to_ask(case):
        return skipped(reason)
    from incidentmind.analysis.llm import consulting

    return consulting.consult(case)


def preview(case: Case) -> "Preview":
    """The first request that `consult` would send. Nothing is sent."""
    from incidentmind.analysis.llm import consulting

    return consulting.preview(case, reason_not_to_ask(case))


def word_lesson(context: Context, draft: str, record: str, *, worked: Sequence[str], failed: Sequence[str]) -> str:
    """The draft in the model's words. Raises ServiceError if it fails, or says what the record does not."""
    from incidentmind.analysis.llm import lessons

    return lessons.word_lesson(context, draft, record, worked, failed)


def check_endpoint(context: Context) -> Done:
    """For `doctor`: whether the endpoint takes the key and knows each model's name."""
    if not context.settings.llm.base_url:
        return skipped(UNCONFIGURED)
    from incidentmind.analysis.llm import client

    return client.check_endpoint(context)
