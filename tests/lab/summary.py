"""The figures of a run with memory and one without, as Markdown."""

from tests.lab.faults import UNSEEN
from tests.lab.scoring import changed, figures, seen_before, unhelped


def _seconds(value):
    return "none" if value is None else f"{value:.1f} s"


ROWS = {
    "Episodes": lambda each: each.episodes,
    "Recovered by the first fix": lambda each: f"{each.first_fix} ({each.first_fix / max(1, each.episodes):.0%})",
    "Fixes tried": lambda each: each.fixes_tried,
    "A fix repeated where it had already failed": lambda each: each.repeated_failures,
    "A fix applied past an established boundary": lambda each: each.past_established,
    "Episodes past a boundary: established, suspected": lambda each: ", ".join(map(str, each.stood_past.values())),
    "Median time to recover": lambda each: _seconds(each.median_seconds),
    "Episodes with a predicted time": lambda each: each.predicted,
    "Mean error of the predicted time": lambda each: _seconds(each.prediction_error),
    "Mean error of the overall median time": lambda each: _seconds(each.median_error),
}


def summary(on, off):
    columns = {
        f"Memory {name}, {scope}": figures(chosen, results)
        for name, results in (("on", on), ("off", off))
        for scope, chosen in (("seen before", seen_before(results)), ("all", results))
    }
    table = [["Figure", *columns], ["---"] * (len(columns) + 1)]
    table += [[label, *map(cell, columns.values())] for label, cell in ROWS.items()]
    pairs = changed(on, off)
    better = sum(ours.first_worked > theirs.first_worked for ours, theirs in pairs)
    worse = sum(ours.first_worked < theirs.first_worked for ours, theirs in pairs)
    lines = [f"| {' | '.join(map(str, row))} |" for row in table]
    lines += ["", f"Memory changed the first fix in {len(pairs)} episodes: {better} for better, {worse} for worse."]
    for name, results in (("on", on), ("off", off)):
        decisions = ", ".join(f"{each.fault} {each.decision}" for each in results if each.fault in UNSEEN)
        lines.append(f"Unseen faults with memory {name}: {decisions or 'none'}.")
    lines += ["", "Where memory did not help:", *([f"- {each}" for each in unhelped(on, off)] or ["- nowhere"])]
    return "\n".join(lines)
