import os
from dataclasses import replace
from datetime import timedelta

import pytest

from incidentmind.config.context import Context
from incidentmind.memory.store import Memory
from incidentmind.model.events import Result
from incidentmind.workflows.feedback import record_outcome

FIX = "restart checkout"


def eta(cli):
    return cli.investigate("NOW", "--dry-run")["eta_minutes"]


def test_confirm_shows_the_gap_and_the_record_keeps_both_times(cli, shop):
    shop.history(FIX, 10)
    cli.investigate("INC-1")
    assert "Took 25 min; expected 10 (15 over)" in cli("confirm", "INC-1", "--cause", "pool", "--minutes", 25).screen
    for command in ("show", "why", "postmortem"):
        assert "25 min; expected 10 (15 over)" in cli(command, "INC-1").screen


@pytest.mark.parametrize(("before", "after"), [(10, 30), (30, 10)])
def test_two_misses_the_same_way_move_the_estimate_and_it_stays_moved(cli, shop, before, after):
    shop.history(FIX, *[before] * 6, after, after)
    assert eta(cli)["p50"] == after
    shop.history(FIX, after, prefix="NEW")
    assert eta(cli)["p50"] == after


def test_one_slow_night_widens_the_worst_case_and_leaves_the_usual_time(cli, shop):
    shop.history(FIX, 10, 10, 10, 80)
    assert eta(cli) == {"p50": 10, "p90": 80}


def test_time_lost_on_failed_fixes_counts_only_towards_the_worst_case(cli, shop):
    cli.investigate("FIRST")
    cli.json("mark-failed", "FIRST", "flush the cache")
    cli.json("confirm", "FIRST", "--cause", "Redis pool exhausted", "--fix", FIX, "--minutes", 50)
    shop.history(FIX, 6)
    assert eta(cli) == {"p50": 6, "p90": 50}


def test_with_no_minutes_given_a_verified_run_supplies_the_time(cli, shop):
    shop.cured_by("restart")
    cli.investigate("INC-1")
    cli.json("apply", "INC-1", "restart", "--yes")
    assert 0 < cli.json("confirm", "INC-1", "--cause", "pool")["minutes"] < 5


def test_where_no_precedent_went_smoothly_the_time_on_failed_fixes_is_taken_off(cli):
    cli.investigate("A")
    with Memory.open(Context.load(os.environ)) as memory:
        began = memory.incident("A").opened_at
        memory.context = replace(memory.context, clock=lambda: began + timedelta(minutes=20))
        record_outcome(memory, "A", "scale up checkout", Result.FAILED)
    cli.json("confirm", "A", "--cause", "pool", "--fix", FIX, "--minutes", 25)
    assert eta(cli)["p50"] == 5
