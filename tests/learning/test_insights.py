import pytest

from incidentmind.errors import InputError
from incidentmind.learning.insights import lesson_from


@pytest.mark.parametrize(
    "text",
    [
        "monitoring is important",
        "always check the logs",
        "we should add more alerts",
        "test before deploying to production",
        "Backups are important and should be tested regularly",
        "Need better monitoring and alerting for the database",
        "Documentation should be kept up to date",
        "Make sure to monitor things 24/7",
        "Redis is important",
        "restart fixed it",
        "never restart",
    ],
)
def test_what_could_be_said_of_any_system_is_refused(text):
    with pytest.raises(InputError, match="too general"):
        lesson_from(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("never restart ledger-db", "constraint"),
        ("ledger-db must not be restarted", "constraint"),
        ("Do not fail over orders-db during the nightly batch", "constraint"),
        ("The pods don't restart when the liveness probe hits /healthz", "discovery"),
        ("The nightly export drains the Redis pool", "discovery"),
        ("重启结账服务只能暂时掩盖连接池泄漏", "discovery"),
        ("Raising the pool size to 200 fixed checkout timeouts", "success_pattern"),
        ("Scaling checkout never helps when Redis is saturated", "failure_lesson"),
        ("Rolling back payments did not help: the schema had migrated", "failure_lesson"),
    ],
)
def test_a_specific_lesson_gets_a_type_and_tags(text, expected):
    lesson = lesson_from(text)
    assert lesson.type == expected
    assert 3 <= len(set(lesson.tags)) <= 5


def test_a_constraint_is_tagged_with_what_it_forbids():
    assert lesson_from("Don't restart ledger-db").tags == ["ledger-db", "restart", "constraint"]


def test_a_persons_tags_lead_and_stop_at_five():
    assert lesson_from("The nightly export drains Redis", tags=["a,b", "C", "d", "e", "f"]).tags == list("abcde")


@pytest.mark.parametrize(
    "order",
    ["pls dont restart", "no restarting", "stop restarting", "no one should restart", "in no circumstances restart"],
)
def test_an_order_is_a_constraint_however_it_is_put(order):
    assert lesson_from(f"{order} ledger-db").type == "constraint"
