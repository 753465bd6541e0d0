import json
from pathlib import Path

import pytest

from incidentmind.memory.fold import payloads
from incidentmind.memory.team.documents import UnreadableError, document_of, event_in
from incidentmind.model.events import Tried

FROZEN = json.loads((Path(__file__).parents[2] / "frozen" / "hindsight-document-1.json").read_text())
EVENT = json.loads(FROZEN["metadata"]["event"])
HEAVY = {"what": "disk full", "channel": "logs", "weight": float("nan")}


def test_a_document_of_format_1_is_read_whole():
    event = event_in(FROZEN["document_id"], FROZEN["metadata"])

    assert event.model_dump(mode="json") == EVENT
    [(_, tried)] = payloads([event], Tried)
    assert tried.model_dump(mode="json", exclude_defaults=True) == EVENT["data"]


def test_what_a_newer_teammate_wrote_passes_through_whole():
    newer = EVENT | {"type": "escalated", "version": 2, "signed": True, "data": {"to": "däna\x1b\x00"}}
    event = event_in(FROZEN["document_id"], {"format": "2", "event": json.dumps(newer)})

    sent = document_of(event, None)["metadata"]["event"]

    assert json.loads(sent) == newer
    assert sent.isascii()
    assert sent.isprintable()


@pytest.mark.parametrize(
    ("metadata", "reason"),
    [
        (None, "no incidentmind event"),
        ({"event": 7}, "no incidentmind event"),
        ({"event": "[" * 10_000}, "damaged"),
        ({"event": json.dumps(EVENT | {"clock": -1})}, "damaged"),
        ({"event": json.dumps(EVENT | {"author": "\ud800"})}, "damaged"),
        ({"event": json.dumps(EVENT | {"type": "observed", "data": {"signature": {"facts": [HEAVY]}}})}, "damaged"),
        ({"event": json.dumps(EVENT | {"time": "0001-01-01T00:00:00+05:00"})}, "damaged"),
        ({"format": "2", "event": "packed"}, "newer incidentmind"),
        ({"event": json.dumps(EVENT | {"id": "another"})}, "not its event's"),
    ],
)
def test_a_document_that_holds_no_event_says_why(metadata, reason):
    with pytest.raises(UnreadableError, match=reason):
        event_in(FROZEN["document_id"], metadata)
