"""The screens of `demo`."""

from rich.console import Group, RenderableType
from rich.rule import Rule
from rich.text import Text

from incidentmind.views import receipts, why
from incidentmind.views.history import historical_memory
from incidentmind.views.report import findings, fix_list, skipped_list, verdict
from incidentmind.views.style import command, section, text
from incidentmind.workflows.demo import Move, Scene

BRIEF_FIXES = 2


def scene_screen(scene: Scene) -> RenderableType:
    move = scene.move
    parts: list[RenderableType] = []
    if move.heading:
        parts += [Text(), Rule(characters="═"), text((move.heading, "bold")), Rule(characters="═")]
    if move.shown != "no":
        parts += [Text(), text("$ ", command(*_words(move))), *_result(scene)]
    return Group(*parts)


def _words(move: Move) -> list[str]:
    if move.do == "investigate":
        return [move.do, "--id", move.id, *(word for each in move.conditions for word in ("--set", each)), "..."]
    if move.do == "confirm":
        return [move.do, move.id, "--cause", move.cause, "--fix", move.fix]
    return [move.do, move.id, *filter(None, [move.fix]), *(("--reason", move.reason) if move.reason else ())]


def _result(scene: Scene) -> list[RenderableType]:
    if scene.outcome:
        return [receipts.outcome(scene.outcome)]
    if scene.confirmation:
        return [receipts.confirmation(scene.confirmation)]
    if scene.trail:
        return [why.trail(scene.trail)]
    report = scene.report
    if report is None:
        return []
    if scene.move.shown == "whole":
        return [findings(report)]
    parts = [verdict(report)]
    if report.memory.incidents and not report.fixes[0].incidents:
        parts.append(historical_memory(report))
    parts.append(section("Fixes", fix_list(report.fixes[:BRIEF_FIXES])))
    return parts + ([section("Skipped", skipped_list(report.skipped))] if report.skipped else [])
