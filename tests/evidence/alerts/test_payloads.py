import copy
import json
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from incidentmind.errors import InputError
from incidentmind.evidence.alerts import MAX_ALERT_BYTES, read_alert

INPUTS = Path(__file__).parents[2] / "inputs"
EXPECTED = json.loads((INPUTS / "alerts/expected.json").read_text())
PAYLOADS = [name for name in EXPECTED if name.endswith(".json")]
WHEN = "2026-11-17T03:10:00Z"

LABELLED = {"labels": {"alertname": "Down", "app": "api"}, "startsAt": WHEN}
INCIDENT = {"id": "Q1", "incident_number": 7, "title": "Down", "service": {"name": "api"}, "created_at": WHEN}
ALARM = {
    "AlarmName": "Down",
    "StateChangeTime": WHEN,
    "Trigger": {"Dimensions": [{"name": "LoadBalancer", "value": "app/api/50dc6c49"}]},
}
ALARM_EVENT = {
    "alarmName": "Down",
    "state": {"value": "ALARM", "timestamp": WHEN},
    "configuration": {"metrics": [{"metricStat": {"metric": {"dimensions": {"FunctionName": "api"}}}}]},
}
EVENT = {"reason": "Down", "type": "Warning", "eventTime": WHEN, "regarding": {"kind": "Pod", "name": "api-0"}}
OTHER_SHAPES = [
    ("alertmanager", {"status": "success", "data": [LABELLED]}),
    ("alertmanager", [{"labels": {"app": "api"}, "receiver": {"name": "x"}, "alerts": [LABELLED]}]),
    ("alertmanager", [None, LABELLED]),
    ("pagerduty", {"messages": [{"event": "incident.trigger", "incident": INCIDENT}]}),
    ("pagerduty", {"incident": INCIDENT | {"alerts": [{"alert_key": "a"}]}}),
    ("pagerduty", {"incidents": [INCIDENT], "more": False}),
    ("opsgenie", {"data": {"tinyId": "7", "message": "Down", "entity": "api", "createdAt": WHEN}}),
    ("cloudwatch", ALARM),
    ("cloudwatch", {"Records": [{"Sns": {"Subject": "ALARM", "Message": json.dumps(ALARM)}}]}),
    ("cloudwatch", {"detail-type": "CloudWatch Alarm State Change", "detail": ALARM_EVENT}),
    ("cloudwatch", {"source": "aws.cloudwatch", "alarmData": ALARM_EVENT}),
    ("sentry", {"data": {"metric_alert": {"id": "4", "title": "Down", "projects": ["api"], "date_started": WHEN}}}),
    ("sentry", {"data": {"issue": {"id": "4", "title": "Down", "project": {"slug": "api"}, "firstSeen": WHEN}}}),
    ("sentry", {"project_slug": "api", "message": "", "event": {"title": "Down", "timestamp": 1794885000}}),
    ("kubernetes", EVENT),
    ("kubernetes", {"type": "ADDED", "object": EVENT}),
    ("datadog", {"event_title": "[Warn] Down", "alert_scope": "service:api", "date": 1794885000, "tags": "$TAGS"}),
    ("json", {"Title": "Down", "Service": "api", "startedAt": WHEN, "data": {"message": "other"}}),
    ("json", {"alert": {"message": "Down", "labels": {"service": "api"}, "time": WHEN}}),
]


def text_of(name):
    return (INPUTS / "alerts" / name).read_text()


def sample(name):
    return read_alert(text_of(name), name)


def read(payload):
    return read_alert(json.dumps(payload), "alert.json")


@pytest.mark.parametrize("name", EXPECTED)
def test_each_sample_gives_its_expected_values(name):
    alert, expected = sample(name), dict(EXPECTED[name])
    assert expected.pop("title") in alert.title
    found = {
        "service": alert.service,
        "severity": alert.severity,
        "started_at": alert.started_at and f"{alert.started_at:%Y-%m-%dT%H:%M:%SZ}",
    }
    assert {key: found[key].lower() for key in expected} == {key: value.lower() for key, value in expected.items()}


@pytest.mark.parametrize(("source", "payload"), OTHER_SHAPES)
def test_a_formats_other_shapes_are_read_too(source, payload):
    alert = read(payload)
    assert (alert.format, alert.title, alert.service) == (source, "Down", "api")
    assert alert.started_at == datetime(2026, 11, 17, 3, 10, tzinfo=UTC)


def test_a_legacy_grafana_alert_that_is_ok_again_counts_as_resolved():
    alert = read({"ruleId": 1, "ruleName": "Down", "state": "ok", "evalMatches": [{"tags": {"service": "api"}}]})
    assert (alert.title, alert.service, alert.firing, alert.resolved) == ("Down", "api", 0, 1)


def test_a_resolved_member_is_counted_and_not_blamed():
    alert = sample("alertmanager-webhook-mixed.json")
    assert (alert.firing, alert.resolved) == (2, 1)
    assert "checkout-1" not in alert.model_dump_json()
    assert set(alert.labels) == {"instance", "job", "namespace"}


def test_heartbeats_and_pending_alerts_do_not_count_as_firing():
    assert sample("prometheus-api-v1-alerts.json").firing == 3


def test_one_firing_has_one_fingerprint_in_every_view_and_no_other_shares_it():
    fingerprints = {name: sample(name).fingerprint for name in PAYLOADS}
    views = {name for name in PAYLOADS if EXPECTED[name]["title"] == "HighErrorRate"}
    assert len({fingerprints[name] for name in views}) == 1
    assert len(set(fingerprints.values()) - {None}) == len(PAYLOADS) - len(views) + 1


def test_the_order_of_members_changes_nothing():
    payload = json.loads(text_of("alertmanager-webhook-grouped.json"))
    assert read(payload) == read(payload | {"alerts": payload["alerts"][::-1]})


def test_secrets_are_masked_in_every_field():
    shown = sample("alertmanager-webhook-with-secrets.json").model_dump_json()
    assert "FAKE" not in shown
    long_title = "x" * 170 + " postgres://app:hunter2hunter2hunter2@db/shop"
    assert "hunter" not in read({"title": long_title, "labels": {"api_key": "hunter"}}).model_dump_json()


@pytest.mark.parametrize(
    "text",
    ["", " \n", "[]", "{}", '{"alerts": []}', '{"status": "success", "data": {"alerts": []}}', '{"items": null}'],
)
def test_nothing_firing_gives_no_alert(text):
    assert read_alert(text, "alert.json") is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"alerts": [{"labels": {"alertn', "alert.json, line 1.*ends too soon"),
        ('{"cpu": 3}', 'no alert\'s title among "cpu"'),
        ('{"status": "error", "errorType": "x", "error": "not ready"}', "not ready"),
        ('{"data":' * 50 + "{}" + "}" * 50, "envelopes"),
        ("x" * (MAX_ALERT_BYTES + 1), "limit of 8 MB"),
    ],
    ids=range(5),
)
def test_what_is_no_alert_is_refused_with_its_cause(text, message):
    with pytest.raises(InputError, match=message):
        read_alert(text, "alert.json")


def paths_in(node, path=()):
    children = node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ()
    for key, child in children:
        yield (*path, key)
        yield from paths_in(child, (*path, key))


def with_value(payload, path, value):
    node = payload = copy.deepcopy(payload)
    for step in path[:-1]:
        node = node[step]
    node[path[-1]] = value
    return payload


@pytest.mark.parametrize("name", PAYLOADS)
def test_an_odd_optional_field_never_costs_the_alert(name):
    payload, title = json.loads(text_of(name)), EXPECTED[name]["title"]
    for path in paths_in(payload):
        if (
            title not in json.dumps(with_value(payload, path, None))
            or path[-1] in ("Message", "alerts")
            or path == ("alerts", 0)
        ):
            continue
        for odd in (None, [], {"a": [1]}, "yesterday", 1e300):
            assert read(with_value(payload, path, odd)).title, path


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(st.data())
def test_any_damage_gives_an_alert_or_an_input_error(data):
    payload = json.loads(text_of(data.draw(st.sampled_from(PAYLOADS))))
    leaves = st.none() | st.booleans() | st.floats() | st.integers() | st.text()
    value = data.draw(
        st.recursive(leaves, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=4)
    )
    try:
        alert = read(with_value(payload, data.draw(st.sampled_from(list(paths_in(payload)))), value))
    except InputError:
        return
    assert alert is None or json.loads(alert.model_dump_json())["title"]
