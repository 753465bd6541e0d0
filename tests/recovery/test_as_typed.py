"""Actions and policy as people type them, and the commands that the screens hand back."""

import json
import shlex
import sys

import pytest

from incidentmind.config.actions import ActionSettings
from tests.recovery.test_policy import refusal

DRAIN = '[actions.drain]\nfix = "drain {service}"\nrun = [CONTROL, "drain", "{namespace}", 30]\nverify = ["true"]\n'


def commands(screen):
    return [shlex.split(line)[1:] for line in screen.splitlines() if line.startswith("incidentmind ")]


@pytest.mark.parametrize(
    ("scope", "fix", "is_refused"),
    [
        ('services = "check*"', "restart", True),
        ('services = ["*"]', "restart", True),
        ('services = ["*"]', "reindex it all by hand", True),
        ('services = ["ledger-*"]', "restart", False),
        ('services = ["Ledger-*"]', "restart ledger-eu", True),
        ('services = ["*-db"]', "kubectl rollout restart statefulset/ledger-db", True),
        ('services = ["ledger-*"]', "flush the cache and then bounce ledger-eu", True),
        ('envs = "prod"', "restart", True),
        ('envs = ["*-eu"]', "restart", True),
        ('envs = ["prod-us", "staging"]', "restart", False),
    ],
)
def test_a_rule_holds_for_a_pattern_and_for_a_part_of_its_environment(cli, shop, scope, fix, is_refused):
    shop.configure(f"[[policy.forbid]]\n{scope}")
    cli.investigate("INC-1", "--env", "production-eu")
    assert bool(refusal(cli, fix)) == is_refused


def test_an_action_serves_a_pattern_of_services_but_only_the_environments_that_it_lists(cli, shop):
    shop.configure(restart='services = "check*"', pool='envs = "prod"')
    cli.investigate("INC-1", "--env", "prod-eu")
    for fix in ("restart", "restart checkout", "restart checkout-eu"):
        cli("apply", "INC-1", fix, "--yes", "--reason", "once more")
    assert [words[1] for words in shop.ran] == ["checkout", "checkout", "checkout-eu"]
    assert cli.json("apply", "INC-1", "restart ledger", "--dry-run")["action"] is None
    assert "only for prod" in cli("apply", "INC-1", "raise-pool", "--yes").err


@pytest.mark.parametrize(("typed", "seconds"), [(90, 90), ("90", 90), ("2m", 120), ("1m30s", 90), ("2 minutes", 120)])
def test_a_time_may_have_its_unit(typed, seconds):
    action = ActionSettings(fix="restart it", run=["true"], verify=["true"], timeout=typed, settle=typed, hold=typed)
    assert action.timeout == action.settle == action.hold == seconds


def test_a_capacity_in_quotes_is_a_number(cli, shop):
    shop.configure('[[policy.capacity]]\nproduct = ["pool_size"]\nat_most = "60"')
    cli.investigate("INC-1")
    assert not refusal(cli, "raise the pool size to 60")
    assert "past the capacity limit of 60" in refusal(cli, "raise the pool size to 61")


def test_the_namespace_comes_from_the_alert_unless_it_is_given(cli, shop):
    shop.configure(DRAIN)
    labels = {"alertname": "Errors", "service": "checkout", "namespace": "shop"}
    cli.json("investigate", "--alert", cli.write("alert.json", json.dumps([{"labels": labels}])))
    for words in ((), ("--param", "namespace=blue"), ("--set", "namespace=green")):
        cli.json("apply", "last", "drain", "--yes", *words)
    assert shop.ran == [["drain", namespace, "30"] for namespace in ("shop", "blue", "green")]


@pytest.mark.parametrize(
    ("fix", "message"),
    [
        ("restart checkout in staging", "the fix is for staging, and the incident is in prod-eu"),
        ("kubectl -n staging rollout restart deploy/checkout", "the fix is for staging"),
        ("double the pool size", "size has no value"),
    ],
)
def test_words_that_ask_for_something_else_than_the_command_would_do_run_nothing(cli, shop, fix, message):
    cli.investigate("INC-1", "--env", "prod-eu")
    ran = cli("apply", "INC-1", fix, "--yes")
    assert (ran.code, message in ran.err, shop.ran) == (2, True, [])
    for meant in ("restart checkout in production", "double the pool size to 20"):
        assert cli.json("apply", "INC-1", meant, "--dry-run")["action"]


def test_next_leads_with_apply_only_when_the_first_fix_has_an_action(cli, shop):
    shop.history("restart checkout", 5)
    assert cli.investigate("INC-1")["fixes"][0]["action"] == "restart"
    again = "investigate", "--id", "INC-1", "--service", "checkout", "--logs", cli.write("checkout.log", log_of(cli))
    first = commands(cli(*again).out)[0]
    assert first == ["apply", "INC-1", "1"]
    cli(*first, "--yes")
    assert shop.ran == [["restart", "checkout"]]
    cli.write("home/config.toml", "")
    assert commands(cli(*again).out)[0][0] == "mark-failed"


def log_of(cli):
    return (cli.home.parent / "checkout.log").read_text()


def test_after_a_failure_the_next_fix_and_then_confirm_can_be_pasted_in_a_workspace(cli, shop):
    here = "--workspace", "eu"
    cli.investigate("INC-1", *here)
    cli.json("confirm", "INC-1", "--cause", "Redis pool exhausted", "--fix", "raise the pool size to 80", *here)
    cli.investigate("INC-2", *here)
    shop.cured_by("pool")
    [following] = commands(cli("apply", "INC-2", "restart", "--yes", *here).out)
    [confirm] = commands(cli(*following, "--yes").out)
    assert cli.json(*confirm[:-1], "Redis pool exhausted")["incident"] == "INC-2"


def test_an_action_with_no_dry_run_is_simulated_before_approval(cli, shop, monkeypatch):
    def simulation(fix):
        step = cli.json("apply", "INC-1", fix, "--dry-run")["trace"][-1]
        return f"{step['step']} {step['status']}: {step['detail']}"

    shop.history("restart checkout", 0.5, 0.5, 0.5)
    cli.investigate("INC-1")
    assert simulation("restart").startswith("simulation ok: chance 88% (worked 3 of 3 times), observed\np50 3")
    assert " s, p90 " in simulation("restart")
    assert simulation("raise-pool").startswith("simulation ok: chance 25%, assumed")
    cli.json("mark-failed", "INC-1", "raise the pool size of checkout to 50")
    assert simulation("raise-pool").startswith("simulation skipped")
    monkeypatch.setitem(sys.modules, "incidentmind.recovery.simulation", None)
    assert "needs the `plan` extra" in simulation("restart")


def test_a_fix_with_no_action_lists_those_that_there_are(cli, shop):
    cli.investigate("INC-1")
    assert "The actions are: restart, raise-pool, scale" in cli("apply", "INC-1", "flush the cache", "--dry-run").out


def test_an_amount_that_once_raised_a_setting_is_not_used_to_lower_it(cli, shop):
    shop.history("raise the pool size of checkout to 50", 5)
    report = cli.investigate("INC-1", "--set", "pool_size=80", "--set", "replicas=6", "--set", "pool_waiting=900")
    assert report["decision"] == "withheld"
    assert "pool_size is 80, so this would lower it" in report["skipped"][0]["reason"]
    assert "replicas is 6" in refusal(cli, "scale checkout up to 4 replicas")
    assert not refusal(cli, "raise the pool size to 100")
    assert not refusal(cli, "scale payments up to 4 replicas")
