"""Lessons and constraints, from the person who adds one to the report that shows it."""

import pytest

from tests.conftest import EXPIRED_CERTIFICATE

LEAK = "Restarting checkout only hides the Redis pool leak for 10 minutes"


def shown(report):
    return [insight["text"] for insight in report["memory"]["insights"]]


def kept(cli, *words):
    return cli.json("insight", "list", *words)["insights"]


def test_confirm_derives_one_lesson_from_what_failed_and_what_worked(cli):
    cli.investigate("A")
    cli.json("mark-failed", "A", "restart checkout", "--reason", "back in a minute")
    cli.json("confirm", "A", "--cause", "Redis pool exhausted", "--fix", "raise the pool size", "--minutes", "14")
    [lesson] = kept(cli)
    assert (lesson["type"], lesson["incident"], lesson["source"]) == ("failure_lesson", "A", "outcomes")
    assert all(part in lesson["text"] for part in ("restart checkout", "back in a minute", "pool size", "14 min"))
    assert 3 <= len(lesson["tags"]) <= 5
    assert shown(cli.investigate("B")) == [lesson["text"]]
    assert shown(cli.investigate("C", error=EXPIRED_CERTIFICATE)) == []
    assert shown(cli.investigate("D", "--no-memory")) == []


def test_one_success_is_too_little_to_show_and_two_are_a_pattern(cli):
    assert cli.resolve("A", "raise the pool size")["insight"]["confidence"] < 0.7
    assert shown(cli.investigate("B")) == []
    pattern = cli.resolve("B", "raise the pool size")["insight"]
    assert (pattern["type"], pattern["cites"]) == ("success_pattern", ["A"])
    assert "2 of 2" in pattern["text"]
    assert shown(cli.investigate("C")) == [pattern["text"]]


@pytest.mark.parametrize("undo", [("unlearn", "A"), ("reset", "--prefix", "A", "--yes")])
def test_a_lesson_goes_with_an_incident_that_it_counted(cli, undo):
    cli.resolve("A", "raise the pool size")
    cli.resolve("B", "raise the pool size")
    cli.json(*undo)
    assert kept(cli) == shown(cli.investigate("C")) == []


def test_a_pattern_does_not_speak_for_a_fix_that_the_report_skips(cli):
    cli.resolve("A", "restart checkout")
    cli.resolve("B", "restart checkout")
    cli.json("insight", "add", "never restart checkout")
    assert shown(cli.investigate("C")) == ["never restart checkout"]


def test_a_boundary_is_the_lesson_of_the_incident_that_found_it(cli):
    cli.resolve("A", "raise the pool size", "--set", "spare=45")
    cli.investigate("B", "--set", "spare=38")
    cli.json("mark-failed", "B", "1")
    lesson = cli.json("confirm", "B", "--cause", "Redis pool exhausted", "--fix", "shed load")["insight"]
    assert all(part in lesson["text"] for part in ("spare", "38", "45", "suspected"))


def test_a_cause_that_memory_got_wrong_is_a_discovery(cli):
    cli.resolve("A", "raise the pool size")
    lesson = cli.resolve("B", "replace the switch", cause="Packet loss on the rack switch")["insight"]
    assert lesson["type"] == "discovery"
    assert lesson["text"].startswith('What looked like "Redis pool exhausted"')


def test_a_banal_lesson_is_refused_and_the_confirmation_is_kept(cli):
    cli.investigate("A")
    ran = cli("confirm", "A", "--cause", "Redis pool exhausted", "--lesson", "monitoring is important")
    assert ran.code == 0
    assert "names no specific service, symptom, setting or number" in ran.err
    assert cli.json("list", "--status", "confirmed")["total"] == 1
    assert not any("monitoring" in each["text"] for each in kept(cli))
    assert cli("insight", "add", "monitoring is important").code == 2


def test_confirming_again_replaces_the_derived_lesson_and_keeps_a_persons(cli):
    cli.resolve("A", "raise the pool size")
    for _ in range(2):
        cli.json("confirm", "A", "--cause", "Redis pool exhausted", "--lesson", LEAK)
    assert [each["text"] for each in kept(cli)] == [LEAK]
    for minutes in (5, 7):
        cli.json("confirm", "A", "--cause", "Redis pool exhausted", "--minutes", minutes)
    assert sorted(each["source"] for each in kept(cli)) == ["outcomes", "person"]


def test_a_constraint_removes_a_fix_until_it_is_removed_itself(cli):
    cli.resolve("A", "kubectl rollout restart deployment/checkout")
    added = cli.json("insight", "add", "never restart checkout")
    assert added["forbids"] == ["restart on checkout"]
    report = cli.investigate("B")
    assert report["decision"] == "withheld"
    assert report["skipped"][0]["text"] == "kubectl rollout restart deployment/checkout"
    assert not any("restart checkout" in fix["text"].lower() for fix in report["fixes"])
    assert added["insight"]["id"] in report["skipped"][0]["reason"]
    cli.json("insight", "remove", added["insight"]["id"].lower())
    assert cli.investigate("C")["decision"] == "recommend"


def test_another_services_constraint_changes_nothing_here(cli):
    cli.resolve("A", "restart checkout")
    cli.json("insight", "add", "never restart ledger-db")
    report = cli.investigate("B")
    assert (report["decision"], shown(report)) == ("recommend", [])


def test_a_report_shows_three_at_most_and_none_below_the_bar(cli):
    unsure = "The Redis pool of checkout empties at midnight"
    assert "so not this one" in cli("insight", "add", unsure, "--confidence", "0.69").err
    assert shown(cli.investigate("A")) == []
    for text in (
        LEAK,
        "The nightly export holds 40 connections of checkout",
        "Coupon lookups in checkout bypass the breaker",
        "Jedis 3.2 in checkout leaks on timeouts",
    ):
        cli.json("insight", "add", text, "--confidence", "0.7")
    texts = shown(cli.investigate("B"))
    assert len(texts) == 3
    assert unsure not in texts


def test_insights_are_listed_by_type_tag_and_service_within_their_workspace(cli):
    cli.json("insight", "add", LEAK, "--service", "checkout", "--tag", "Redis, leak")
    cli.json("insight", "add", "never restart ledger-db")
    cli.json("insight", "add", "never restart ledger-db")
    assert len(kept(cli)) == 2
    for words in (("--type", "failure_lesson"), ("--tag", "redis", "--tag", "LEAK"), ("--service", "Checkout")):
        assert [each["text"] for each in kept(cli, *words)] == [LEAK]
    assert kept(cli, "--workspace", "other") == []
    assert LEAK in cli("insight", "list").screen


def test_a_secret_in_a_lesson_is_masked_and_markup_stays_text(cli):
    cli.json("insight", "add", "[bold]checkout[/] reads redis://app:hunter2secret@cache-1:6379 at start-up")
    screen = cli("insight", "list").screen
    assert "[bold]checkout[/]" in screen
    assert "hunter2secret" not in screen


def test_a_constraint_that_forbids_nothing_says_so(cli):
    ran = cli("insight", "add", "ledger-db needs 3 replicas in eu-west", "--type", "constraint")
    assert "skips no fix" in ran.err


@pytest.mark.parametrize(
    "words",
    [
        ("add", ""),
        ("add", LEAK, "--confidence", "80"),
        ("add", LEAK, "--confidence", "nan"),
        ("add", LEAK, "--incident", "X"),
        ("remove", "INS-0"),
    ],
)
def test_bad_input_keeps_nothing(cli, words):
    assert cli("insight", *words).code == 2
    assert kept(cli) == []


def test_a_constraint_says_that_its_condition_is_not_read(cli):
    assert cli.json("insight", "add", "never restart ledger-db")["warnings"] == []
    assert "at any amount" in cli("insight", "add", "never raise the pool size of checkout above 100").err
    cli.investigate("A")
    assert "at all times" in cli("confirm", "A", "--cause", "A lock", "--lesson", "never stop cart during a sale").err
