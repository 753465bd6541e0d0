from datetime import UTC, datetime

from hypothesis import given, settings
from hypothesis import strategies as st

from incidentmind.evidence.alerts import read_alert

MOMENT = datetime(2026, 11, 17, 3, 10, tzinfo=UTC)


def read(text):
    return read_alert(text, "the alert")


def test_typed_fields_are_read_in_any_case_and_order():
    alert = read("SERVICE: api\r\nDisk is full\r\nEnv = prod\r\nStarted at: 17 Nov 2026 03:10\r\nError: no space left")
    assert (alert.title, alert.service, alert.env, alert.started_at) == ("Disk is full", "api", "prod", MOMENT)
    assert (alert.text, alert.fingerprint, alert.labels) == ("Error: no space left", None, {})


def test_a_paste_from_slack_gives_its_labels():
    alert = read(
        ":fire: [FIRING:2] HighErrorRate\n*Description:* 31% of requests fail\n*Details:*\n"
        " • *alertname:* `HighErrorRate`\n • *service:* `api`\n • *severity:* `critical`\n • *namespace:* `shop`\n"
    )
    assert (alert.title, alert.service, alert.severity, alert.firing) == ("HighErrorRate", "api", "critical", 2)
    assert alert.labels == {"namespace": "shop"}
    assert alert.text.startswith("31% of requests fail")


def test_a_title_alone_can_give_severity_state_and_service():
    assert read("[FIRING:1] HighErrorRate api (shop critical)").severity == "critical"
    assert read("[RESOLVED] HighErrorRate").resolved == 1
    assert read("5xx above 5% service=api").service == "api"


def test_what_only_looks_like_a_field_stays_prose():
    alert = read("service: checkout is down\nstarted: after the deploy")
    assert (alert.title, alert.service, alert.text) == ("service: checkout is down", None, "started: after the deploy")


def test_a_long_title_is_cut_and_kept_whole_in_the_text():
    alert = read("word " * 100 + "timeout")
    assert len(alert.title) <= 200
    assert alert.text.endswith("timeout")


def test_the_tables_of_amtool_and_kubectl_are_read_by_row():
    amtool = read("Alertname  Starts At                Summary\nDown       2026-11-17 03:10:00 UTC  No answer")
    assert (amtool.title, amtool.text, amtool.started_at) == ("Down", "No answer", MOMENT)
    events = read(
        "LAST SEEN   TYPE      REASON    OBJECT      MESSAGE\n"
        "9m          Normal    Pulled    pod/web-0   Image present\n"
        "2m          Warning   BackOff   pod/api-0   Back-off restarting"
    )
    assert (events.title, events.service, events.firing) == ("BackOff", "api", 1)


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(
    st.lists(
        st.sampled_from(["[FIRING:2]", "service:", "title:", "\n", " ", "\x1b[31m", "`", "*"]) | st.text(max_size=3)
    )
)
def test_any_paste_gives_a_title_of_one_plain_line(pieces):
    title = read("".join(["a", *pieces])).title
    assert title
    assert not set(title) & set("\n\r\x1b")
