"""A seeded simulation of boundary learning. Run `python -m tests.benchmark.boundaries` for the figures."""

import random
import statistics
import time

from incidentmind.learning.boundaries import Trial, find_boundaries
from incidentmind.learning.transfer import judge_transfer
from incidentmind.model.boundary import BoundaryStatus

WORLDS = 2000
OUTCOMES = 16
EACH_SIDE = 5
CONDITIONS = 21


def world(seed, given, random_failures=False, conditions=CONDITIONS, outcomes=OUTCOMES):
    """The deciding condition and the trials, drawn again until each side has enough."""
    rng = random.Random(seed)
    keys = [f"c{number}" for number in range(conditions)]
    deciding, limit, fails_low = rng.choice(keys), rng.uniform(30, 70), rng.random() < 0.5
    while True:
        values = [rng.uniform(0, 100) for _ in range(outcomes)]
        worked = [(value > limit) == fails_low for value in values]
        if EACH_SIDE <= sum(worked) <= outcomes - EACH_SIDE:
            break
    if random_failures:
        rng.shuffle(worked)
    rows = [{key: rng.uniform(0, 100) for key in keys} | {deciding: value} for value in values]
    given_keys = frozenset(keys if given else ())
    return deciding, [Trial(f"INC-{n}", worked[n], row, given_keys) for n, row in enumerate(rows)]


def established(trials):
    return [found.condition for found in find_boundaries(trials) if found.status is BoundaryStatus.ESTABLISHED]


def right_condition_rate(worlds, given):
    drawn = (world(seed, given) for seed in range(worlds))
    return statistics.mean(established(trials)[:1] == [deciding] for deciding, trials in drawn)


def false_boundary_rate(worlds, given, looks=(OUTCOMES,), conditions=CONDITIONS):
    drawn = (world(seed, given, random_failures=True, conditions=conditions)[1] for seed in range(worlds))
    return statistics.mean(any(established(trials[:seen]) for seen in looks) for trials in drawn)


def outcomes_until_warning(seed, given):
    """How many outcomes pass before the true condition warns against repeating a failure."""
    deciding, trials = world(seed, given)
    for seen in range(2, OUTCOMES + 1):
        boundaries = [found for found in find_boundaries(trials[:seen]) if found.condition == deciding]
        failures = [trial for trial in trials[:seen] if not trial.worked]
        if boundaries and judge_transfer(boundaries, failures[-1].conditions).transfer != "transferable":
            return seen
    return OUTCOMES + 1


def milliseconds_for_a_long_history(runs=20):
    histories = [world(seed, given=False, conditions=30, outcomes=100)[1] for seed in range(runs)]
    start = time.process_time()
    for trials in histories:
        find_boundaries(trials)
    return (time.process_time() - start) / runs * 1000


def main():
    every_look = range(2, OUTCOMES + 1)
    for given in (True, False):
        print(f"{CONDITIONS} conditions, all {'given' if given else 'automatic'}, {WORLDS} worlds")
        print(f"  right condition established: {right_condition_rate(WORLDS, given):.1%}")
        print(f"  established on random failures: {false_boundary_rate(WORLDS, given):.1%}")
        print(f"  the same, looking after every outcome: {false_boundary_rate(WORLDS, given, every_look):.1%}")
        waits = [outcomes_until_warning(seed, given) for seed in range(WORLDS)]
        print(f"  outcomes until the right condition warns, median: {statistics.median(waits):g}")
    print("One given condition")
    print(f"  established on random failures: {false_boundary_rate(WORLDS, True, conditions=1):.1%}")
    print(f"  the same, looking after every outcome: {false_boundary_rate(WORLDS, True, every_look, 1):.1%}")
    print(f"100 outcomes of 30 conditions: {milliseconds_for_a_long_history():.1f} ms of CPU time")


if __name__ == "__main__":
    main()
