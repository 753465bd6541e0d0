"""The lab's figures, from what happened in each episode."""

from collections.abc import Sequence
from statistics import mean, median
from typing import NamedTuple


class Try(NamedTuple):
    action: str
    advised: bool  # or else guessed
    verified: bool  # by the action's own check
    worked: bool  # by the lab's probe

    def __str__(self):
        outcome = "worked" if self.worked else "relapsed" if self.verified else "failed"
        return f"{self.action}{'' if self.advised else ' (a guess)'} {outcome}"


class Result(NamedTuple):
    number: int
    fault: str
    spare_connections: int
    decision: str
    tries: list[Try]
    seconds: float | None  # from the alert until healthy; None if no action helped
    predicted_seconds: float | None
    past_boundary: Sequence[tuple[str, str]] = ()  # the action, and the boundary's status

    @property
    def first_worked(self):
        return bool(self.tries) and self.tries[0].worked

    def __str__(self):
        tries = ", ".join(map(str, self.tries))
        took = f"{self.seconds} s" if self.seconds else "escalated"
        predicted = f" (predicted {self.predicted_seconds})" if self.predicted_seconds else ""
        return (
            f"{self.number} {self.fault}, {self.spare_connections} spare: {self.decision}; {tries}; {took}{predicted}"
        )


class Figures(NamedTuple):
    episodes: int
    first_fix: int
    fixes_tried: int
    repeated_failures: int
    past_established: int
    stood_past: dict[str, int]  # episodes in which a fix stood past a boundary, by its status
    median_seconds: float | None
    predicted: int
    prediction_error: float | None
    median_error: float | None  # of the run's overall median, on the same episodes


def seen_before(results):
    return [each for each in results if any(other.fault == each.fault for other in results[: results.index(each)])]


def figures(chosen, results):
    """Of the chosen episodes. `results` is the whole run, in order."""
    timed = [each for each in chosen if each.seconds]
    predicted = [each for each in timed if each.predicted_seconds]
    overall = median([each.seconds for each in results if each.seconds] or [0])
    statuses = [status for each in chosen for status in {status for _, status in each.past_boundary}]
    return Figures(
        episodes=len(chosen),
        first_fix=sum(each.first_worked for each in chosen),
        fixes_tried=sum(len(each.tries) for each in chosen),
        repeated_failures=sum(len(_repeated(each, results)) for each in chosen),
        past_established=sum(
            (one.action, "established") in each.past_boundary for each in chosen for one in each.tries
        ),
        stood_past={status: statuses.count(status) for status in ("established", "suspected")},
        median_seconds=median(each.seconds for each in timed) if timed else None,
        predicted=len(predicted),
        prediction_error=mean(abs(each.predicted_seconds - each.seconds) for each in predicted) if predicted else None,
        median_error=mean(abs(overall - each.seconds) for each in predicted or timed) if timed else None,
    )


def _repeated(result, results):
    """The actions that failed now, and had failed on this fault before."""
    earlier = [each for each in results[: results.index(result)] if each.fault == result.fault]
    failed_before = {one.action for each in earlier for one in each.tries if not one.worked}
    return [one.action for one in result.tries if not one.worked and one.action in failed_before]


def changed(on, off):
    """The pairs of episodes in which memory changed the first fix."""
    return [
        (ours, theirs)
        for ours, theirs in zip(on, off, strict=True)
        if [one.action for one in ours.tries[:1]] != [one.action for one in theirs.tries[:1]]
    ]


def unhelped(on, off):
    """Where the fault was known and the first fix failed all the same, or more fixes were tried than without memory."""
    known = seen_before(on)
    return [
        ours
        for ours, theirs in zip(on, off, strict=True)
        if (ours in known and not ours.first_worked) or len(ours.tries) > len(theirs.tries)
    ]
