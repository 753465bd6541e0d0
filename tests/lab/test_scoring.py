from tests.lab.scoring import Result, Try, changed, figures, seen_before, unhelped


def episode(number, fault, *actions, seconds=10, predicted=None, past=()):
    """The last action worked."""
    tries = [Try(action, True, False, worked=action == actions[-1]) for action in actions]
    return Result(number, fault, 0, "recommend", tries, seconds, predicted, past)


RUN = [
    episode(1, "lock", "restart", "kill", seconds=40),
    episode(2, "leak", "restart", "undo", seconds=30),
    episode(3, "lock", "kill", seconds=10, predicted=14),
    episode(4, "leak", "restart", "undo", seconds=20, predicted=18, past=[("restart", "established")]),
    episode(5, "leak", "undo", seconds=24, past=[("restart", "established"), ("undo", "suspected")]),
]


def test_only_a_fault_s_later_episodes_count_as_seen_before():
    assert [each.number for each in seen_before(RUN)] == [3, 4, 5]
    assert figures(seen_before(RUN), RUN).first_fix == 2


def test_a_failure_is_a_repeat_only_on_the_same_fault():
    assert figures(RUN[:3], RUN).repeated_failures == 0
    assert figures(RUN, RUN).repeated_failures == 1


def test_a_fix_counts_as_past_a_boundary_only_if_it_was_applied_and_the_boundary_established():
    scored = figures(RUN, RUN)
    assert (scored.past_established, scored.stood_past) == (1, {"established": 2, "suspected": 1})


def test_the_prediction_and_the_median_are_held_to_the_same_episodes():
    scored = figures(RUN, RUN)
    assert (scored.predicted, scored.prediction_error, scored.median_error) == (2, (4 + 2) / 2, (14 + 4) / 2)


def test_memory_is_charged_for_a_known_fault_that_it_missed_and_for_extra_tries():
    off = [RUN[0], episode(2, "leak", "undo"), episode(3, "lock", "restart", "kill"), *RUN[3:]]
    assert [ours.number for ours, _ in changed(RUN, off)] == [2, 3]
    assert [each.number for each in unhelped(RUN, off)] == [2, 4]
