"""`challenge`: scenarios through the real decision path, kept apart from what was observed."""

import pytest

from tests.learning.stories import RAISE, SHED, advice, entry, failed, learn_a_limit, skill, worked

STRESSES = {
    *("dependency failure", "topology change", "migration", "stale deploy", "resource exhaustion"),
    *("elevated traffic", "demand surge", "reduced capacity"),
}


def challenge(cli, *words):
    return {each["scenario"]: each for each in cli.json("challenge", RAISE, *words)["results"]}


def proposal_for(cli, scenario):
    return next(each["number"] for each in cli.json("challenge", RAISE)["proposals"] if each["scenario"] == scenario)


def stored(cli):
    return b"".join(path.read_bytes() for path in cli.home.rglob("*") if path.is_file())


def test_it_finds_where_a_skill_holds_is_refused_and_has_nothing_behind_it(cli):
    learn_a_limit(cli)
    results = challenge(cli)
    expected = {
        **dict.fromkeys(("as it last worked", "safe edge"), "holds"),
        **dict.fromkeys(("at the limit", "past the limit", "reduced capacity"), "refused"),
        **{"untested gap": "partial", "migration": "unsupported"},
    }
    assert results.keys() >= STRESSES
    assert {name: results[name]["finding"] for name in expected} == expected
    assert results["past the limit"]["leads"] == SHED


def test_each_finding_is_what_investigate_would_say(cli):
    learn_a_limit(cli)
    transfers = {"holds": "transferable", "unsupported": "transferable", "partial": "partial", "refused": None}
    for result in challenge(cli, "--dry-run").values():
        if result["symptom"] is None:
            offered = entry(advice(cli, **{"spare_capacity": 72, **result["conditions"]})["fixes"])
            assert (offered and offered["transfer"]) == transfers[result["finding"]]


def test_scenarios_come_from_the_skills_own_conditions(cli):
    own = {"version": "2.10", "region": "eu", "heap": "512mi", "free_memory": 30, "widgets": 8}
    worked(cli, "A", rps=100, **own)
    worked(cli, "B", rps=200, **own)
    changed = {name: result["conditions"] for name, result in challenge(cli).items()}
    assert (changed["elevated traffic"], changed["demand surge"]) == ({"rps": 300}, {"rps": 1000})
    assert (changed["stale deploy"], changed["resource exhaustion"]) == ({"version": "2.9"}, {"heap": "1024mi"})
    assert (changed["reduced capacity"], list(changed["migration"])) == ({"free_memory": 15}, ["region"])
    assert (changed["lower widgets"], changed["higher widgets"]) == ({"widgets": 4}, {"widgets": 16})


def test_a_dry_run_stores_nothing(cli):
    worked(cli, "A")
    assert not cli.json("challenge", RAISE, "--dry-run")["recorded"]
    assert b"challenged" not in stored(cli)
    assert "no stored challenge" in cli("challenge", RAISE, "--accept", "1").err


def test_simulated_results_never_count_as_success(cli):
    worked(cli, "A")
    before, fixes = skill(cli), advice(cli)["fixes"]
    assert cli.json("challenge", RAISE) == cli.json("challenge", RAISE)
    after = skill(cli)
    assert "simulated" in after["risks"].pop()
    assert (after, advice(cli)["fixes"], cli.json("list")["total"]) == (before, fixes, 1)


def test_a_gap_needs_approval_until_the_fix_has_worked_there(cli):
    worked(cli, "A", rps=100)
    worked(cli, "B", rps=200)
    assert advice(cli, rps=400)["fixes"][0]["governance"] == "monitor"
    number = proposal_for(cli, "elevated traffic")
    first = advice(cli, rps=400)["fixes"][0]
    assert (first["governance"], advice(cli, rps=150)["fixes"][0]["governance"]) == ("approval", "monitor")
    assert "simulated" in first["notes"][0]
    worked(cli, "C", rps=400)
    assert advice(cli, rps=400)["fixes"][0]["governance"] == "monitor"
    assert "has worked at rps >= 300" in cli("challenge", RAISE, "--accept", number).err


def test_an_accepted_revision_refuses_the_fix_there_until_it_is_withdrawn(cli):
    worked(cli, "A", rps=100)
    before = skill(cli)
    number = proposal_for(cli, "demand surge")
    assert "would be ruled out at rps >= 500" in cli("challenge", RAISE, "--accept", number, "--dry-run").screen
    assert skill(cli)["boundaries"] == []
    assert "new boundary on rps" in cli.json("challenge", RAISE, "--accept", number)["changes"][0]
    assert not cli.json("challenge", RAISE, "--accept", number)["recorded"]
    skipped = entry(advice(cli, rps=600)["skipped"])
    assert ("accepted from a challenge" in skipped["reason"], skipped["incidents"]) == (True, [])
    assert (advice(cli, rps=100)["decision"], skill(cli)["version"]) == ("recommend", 2)
    assert challenge(cli)["demand surge"]["finding"] == "refused"
    cli.json("challenge", RAISE, "--withdraw")
    assert skill(cli) == before


def test_a_limit_on_a_condition_nobody_records_leaves_ordinary_incidents_alone(cli):
    worked(cli, "A")
    cli.json("challenge", RAISE, "--accept", proposal_for(cli, "migration"))
    assert advice(cli)["decision"] == "recommend"
    assert entry(advice(cli, migration="true")["skipped"])["code"] == "past_boundary"


def test_a_real_success_overrules_an_accepted_limit(cli):
    worked(cli, "A", rps=100)
    cli.json("challenge", RAISE, "--accept", proposal_for(cli, "demand surge"))
    assert "no boundary on rps" in worked(cli, "B", rps=900)["changes"][0]
    assert advice(cli, rps=800)["decision"] == "recommend"


def test_an_accepted_limit_excuses_no_real_failure(cli):
    worked(cli, "A")
    worked(cli, "B")
    failed(cli, "C", migration="true")
    confidence = skill(cli)["confidence"]
    cli.json("challenge", RAISE, "--accept", proposal_for(cli, "migration"))
    assert (skill(cli)["confidence"], skill(cli)["contradicting"]) == (confidence, ["C"])


def test_a_retired_skill_is_refused_everywhere(cli):
    worked(cli, "A")
    cli.json("skills", RAISE, "--retire")
    assert {result["finding"] for result in challenge(cli).values()} == {"refused"}


def test_a_policy_that_cannot_be_read_stops_the_challenge(cli):
    worked(cli, "A")
    (cli.home / "config.toml").write_text("policy = 3\n")
    ran = cli("challenge", RAISE)
    assert (ran.code, "policy" in ran.err, b"challenged" in stored(cli)) == (1, True, False)


def test_reset_erases_what_a_challenge_repeated(cli):
    worked(cli, "CI-1", tenant="zanzibar")
    cli.json("challenge", RAISE, "--accept", proposal_for(cli, "another tenant"))
    assert b"zanzibar" in stored(cli)
    cli.json("reset", "--prefix", "CI-", "--yes")
    assert b"zanzibar" not in stored(cli)


@pytest.mark.parametrize("words", [("--accept", "99"), ("--accept", "1", "--accept", "0"), ("--withdraw", "--dry-run")])
def test_a_bad_choice_changes_nothing(cli, words):
    worked(cli, "A")
    challenge(cli)
    assert (cli("challenge", RAISE, *words).code, skill(cli)["version"]) == (2, 1)


@pytest.mark.parametrize("value", ["0", "-5", "1", "0.003", "1e99", "[bold]x[/]", "1.2.0"])
def test_any_value_can_be_challenged_and_the_screen_fits(cli, value):
    worked(cli, "A", load=value, replicas=value, version=value)
    ran = cli("challenge", RAISE)
    assert max(map(len, ran.out.splitlines())) <= 80
    assert "Holds" in ran.out
    assert "no evidence behind it" in ran.out
