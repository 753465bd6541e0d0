from itertools import combinations

import pytest

from incidentmind.learning.boundaries import Trial, explains, find_boundaries
from incidentmind.learning.separation import find_splits
from incidentmind.learning.transfer import judge_transfer
from incidentmind.model.conditions import parse_clause
from tests.benchmark import boundaries as simulation


def history(worked, failed, key="spare", given=True):
    outcomes = [(True, value) for value in worked] + [(False, value) for value in failed]
    keys = frozenset([key] if given else [])
    return [Trial(f"INC-{n}", ok, {key: value}, keys) for n, (ok, value) in enumerate(outcomes)]


def with_noise(trials):
    for n, trial in enumerate(trials):
        trial.conditions.update({f"metric{k}": float(n + k) for k in range(12)}, pod=f"pod-{n}")
    return trials


def summary(trials):
    return [(str(found.fails_when), found.status) for found in find_boundaries(trials)]


def test_one_success_and_one_failure_suspect_only_the_condition_a_person_gave():
    trials = with_noise(history([45], [38]))
    [boundary] = find_boundaries(trials)
    assert (boundary.status, boundary.text) == ("suspected", "fails at spare <= 38; worked from 45")
    assert explains([boundary], trials[1])


@pytest.mark.parametrize(("worked", "failed"), [([45], [38]), ([45, 50, 55], [38, 30, 20, 10])])
def test_automatic_conditions_that_differ_by_luck_excuse_no_failure(worked, failed):
    trials = with_noise(history(worked, failed, given=False))
    boundaries = find_boundaries(trials)
    assert len(boundaries) <= 3
    assert not explains(boundaries, trials[-1])


@pytest.mark.parametrize(
    ("worked", "failed", "expected"),
    [
        ([45, 50, 60], [38, 30, 20], [("spare <= 38", "established")]),
        ([1, 2], [8, 9], [("spare >= 8", "suspected")]),
        ([45, 50, 55, 60, 65, 70], [38, 35, 30, 25, 20, 52], [("spare <= 38", "suspected")]),
        ([*range(45, 53)], [*range(31, 39), 50], [("spare <= 38", "established")]),
        ([*range(40, 48)], [1, 2, 3, 4, 90, 91, 92], [("spare <= 4", "established"), ("spare >= 90", "established")]),
        (["2.8", "2.9", "2.9.1"], ["2.10", "2.11", "3"], [("spare >= 2.10", "established")]),
        (["2.3", "2.3", "2.5"], ["2.4", "2.4"], [("spare = 2.4", "suspected")]),
        (["us"] * 3, ["eu"] * 3, [("spare = eu", "established")]),
        (["us"], ["eu"], [("spare = eu", "suspected")]),
        ([45, 50, 60, "unknown"], [38, 30, 20], [("spare <= 38", "established")]),
        (["a", "b", "c", "d"], ["e", "f", "g", "h"], []),
        ([40, 40], [40], []),
        ([10, 30, 50], [20, 40], []),
        ([], [38], []),
    ],
)
def test_what_outcomes_teach(worked, failed, expected):
    assert summary(history(worked, failed)) == expected


@pytest.mark.parametrize(("values", "failures"), [("aaabbbcc", 3), ("aabbccdd", 4), ("aaaaabbb", 3)])
def test_the_chance_for_categories_is_the_share_of_shuffles_that_separate(values, failures):
    picks = list(combinations(range(len(values)), failures))
    sides = [([v for n, v in enumerate(values) if n not in pick], [values[n] for n in pick]) for pick in picks]
    clean = [(worked, failed) for worked, failed in sides if not set(worked) & set(failed)]
    assert find_splits(*clean[0])[0].luck == pytest.approx(len(clean) / len(picks))


def test_two_conditions_can_each_set_a_limit():
    rows = [(True, 50 + n, 10 + n) for n in range(10)]
    rows += [(False, 30 - n, 12 + n) for n in range(8)] + [(False, 52 + n, 90 + n) for n in range(4)]
    trials = [Trial(f"INC-{n}", ok, {"spare": a, "load": b}) for n, (ok, a, b) in enumerate(rows)]
    assert summary(trials) == [("spare <= 30", "established"), ("load >= 90", "established")]


def test_a_stated_boundary_holds_until_a_later_success_overrules_it():
    failure = Trial("INC-1", False, {}, when=parse_clause("spare<40"))
    success = Trial("INC-2", True, {"spare": 35.0})
    boundaries = find_boundaries([failure])
    assert explains(boundaries, failure)
    assert judge_transfer(boundaries, {"spare": 38.0})[::2] == ("non_transferable", ["INC-1"])
    assert judge_transfer(boundaries, {"spare": 40.0}).transfer == "transferable"
    assert summary([success, failure]) == [("spare < 40", "stated")]
    assert summary([failure, success]) == []


@pytest.mark.parametrize(
    ("today", "transfer", "words"),
    [
        ({"spare": 45}, "transferable", "spare is 45"),
        ({"spare": 41}, "partial", "untested"),
        ({"spare": 38}, "non_transferable", "INC-3, INC-4, INC-5"),
        ({"spare": "low"}, "partial", "cannot be compared"),
        ({}, "partial", "--set spare=VALUE"),
    ],
)
def test_the_verdict_follows_the_side_that_today_is_on(today, transfer, words):
    verdict = judge_transfer(find_boundaries(history([45, 50, 60], [38, 30, 20])), today)
    assert (verdict.transfer, verdict.past_suspected) == (transfer, False)
    assert words in verdict.notes[0]


def test_a_suspected_boundary_warns_without_refusing():
    verdict = judge_transfer(find_boundaries(history([45], [38])), {"spare": 30})
    assert (verdict.transfer, verdict.past_suspected, verdict.incidents) == ("partial", True, ["INC-1"])


def test_a_category_never_tried_transfers_in_part():
    boundaries = find_boundaries(history(["us"] * 3, ["eu"] * 3))
    verdicts = [judge_transfer(boundaries, {"spare": region}).transfer for region in ("us", "ap", "eu")]
    assert verdicts == ["transferable", "partial", "non_transferable"]


@pytest.mark.parametrize("given", [True, False])
def test_the_simulation_meets_its_targets(given):
    assert simulation.right_condition_rate(200, given) >= 0.9
    assert simulation.false_boundary_rate(400, given) <= 0.05
