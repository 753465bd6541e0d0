"""Listing, searching and forgetting."""

import stat

from tests.conftest import EXPIRED_CERTIFICATE


def test_list_counts_every_match_whatever_the_limit(cli):
    cli.resolve("A", "raise the pool size")
    cli.investigate("B")
    cli.investigate("C", service="cart")
    assert (cli.json("list", "--limit", "1")["total"], len(cli.json("list", "--limit", "1")["incidents"])) == (3, 1)
    assert [each["id"] for each in cli.json("list", "--status", "open", "--service", "Checkout")["incidents"]] == ["B"]


def test_recall_keeps_incidents_and_outcomes_apart_and_needs_every_tag(cli):
    cli.resolve("A", "raise the pool size")
    cli.json("mark-failed", "A", "drain the pool")
    cli.resolve("B", "renew the certificate", cause="certificate expired", error=EXPIRED_CERTIFICATE, service="pay")

    def found(*words):
        return [(hit["id"], hit["type"]) for hit in cli.json("recall", *words)["results"]]

    assert found("pools", "--type", "incident") == [("A", "incident")]
    assert found("x509", "--service", "pay") == [("B", "incident")]
    assert found("pool", "--tag", "result:failed", "--tag", "checkout") == [("A", "outcome")]
    assert found("pool", "--tag", "failed", "--tag", "pay") == []


def test_reset_needs_a_yes_and_takes_its_prefix_literally(cli):
    for incident in ("CI_1", "CIX1", "ci_2"):
        cli.investigate(incident)
    assert cli("reset", "--prefix", "CI_").code == 4
    assert cli.json("reset", "--prefix", "CI_", "--dry-run")["incidents"] == ["CI_1", "ci_2"]
    assert cli.json("reset", "--prefix", "%", "--yes")["incidents"] == []
    assert cli.json("list")["total"] == 3
    cli.json("reset", "--prefix", "CI_", "--yes")
    assert [each["id"] for each in cli.json("list")["incidents"]] == ["CIX1"]


def test_reset_leaves_no_trace_even_where_a_later_report_quoted_it(cli):
    cli.investigate("CI-1", title="zebra title")
    cli.json("mark-failed", "CI-1", "bounce the zebra", "--reason", "zebra reason")
    cli.json("confirm", "CI-1", "--cause", "zebra cause", "--fix", "feed the zebra", "--kind", "zebra")
    assert cli.investigate("KEEP")["hypotheses"][0]["cause"] == "zebra cause"
    cli.json("mark-failed", "KEEP", "restart checkout")

    cli.json("reset", "--prefix", "CI-", "--yes")
    assert not any(b"zebra" in path.read_bytes() for path in cli.home.iterdir())
    again = cli.investigate("CI-1")
    assert (again["memory"]["incidents"], again["recorded"]) == ([], True)
    assert [each["text"] for each in again["skipped"]] == ["restart checkout"]


def test_unlearn_withdraws_a_record_and_keeps_the_trail(cli):
    cli.resolve("A", "raise the pool size")
    cli.json("unlearn", "A")
    assert cli.investigate("B")["memory"]["incidents"] == []
    assert {"confirmed", "withdrawn"} <= {event["type"] for event in cli.json("show", "A")["events"]}


def test_the_memory_is_readable_by_its_owner_alone(cli):
    cli.investigate("A")
    assert stat.S_IMODE((cli.home / "default.db").stat().st_mode) == 0o600
