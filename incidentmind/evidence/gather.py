"""Reads all the inputs of one request into numbered evidence."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING

from incidentmind.config.context import Context
from incidentmind.errors import IncidentMindError, InputError
from incidentmind.evidence import live
from incidentmind.evidence.alerts import MAX_ALERT_BYTES, read_alert
from incidentmind.evidence.ordering import mark_new, number, order_patterns
from incidentmind.evidence.places import service_of_file
from incidentmind.evidence.redaction import redact
from incidentmind.evidence.sources import STDIN, Source, source_at, sources_at
from incidentmind.evidence.state import looks_like_state, read_state
from incidentmind.model.conditions import show_value
from incidentmind.model.evidence import Alert, Evidence, PlaceKind
from incidentmind.model.request import Request
from incidentmind.model.words import counted
from incidentmind.tracing import Done, Trace, empty, ok, skipped

if TYPE_CHECKING:
    from incidentmind.evidence.live.subject import Fetched

OnProgress = Callable[[int], None]

# Read as a log, a file of metrics would seem to show nothing wrong.
_PLAINLY_METRICS = (
    rb'(?:\xef\xbb\xbf)?(?:# (?:HELP|TYPE) \w|\{\s*+"status": ?"success",\s*+"data": ?\{\s*+"resultType"'
    rb'|(?i:"?(?:time|timestamp|date)"?)[,;\t][^\n]++\n(?:"?\d[\d:TZ/ .+-]*+"?(?:[,;\t][\d.eE+-]*+)++\r?\n){2})'
)


def gather(request: Request, context: Context, trace: Trace, on_progress: OnProgress | None = None) -> Evidence:
    if [request.text, request.alert, request.topology, *request.logs, *request.metrics].count(STDIN) > 1:
        raise InputError("Standard input can be read only once, and '-' is given twice.")
    logs, metrics = sources_at(request.logs), sources_at(request.metrics)
    strays = [source for source in logs if re.match(_PLAINLY_METRICS, source.peek())]
    reader = Reader(request, context, [each for each in logs if each not in strays], metrics + strays, on_progress)
    trace.run("alert", reader.read_alert)
    if request.topology or context.settings.topology.file or context.settings.topology.edges:
        trace.run("topology", reader.read_topology)
    if live.is_configured(context):
        reader.fetch_live(trace)
    trace.run("metrics", reader.read_metrics)
    trace.run("logs", reader.read_logs)
    evidence = reader.evidence
    looks_again = request.id is not None and not (request.text or request.alert or request.logs or request.metrics)
    if not (evidence.alert or evidence.has_observations or (looks_again and not reader.fetched)):
        raise _nothing_to_read(request, reader.fetched)
    number(evidence)
    return evidence


def _nothing_to_read(request: Request, fetched: "dict[str, Fetched]") -> IncidentMindError:
    if failures := {step: each.failure for step, each in fetched.items() if each.failure}:
        step, first = next(iter(failures.items()))
        others = f" ({counted(len(failures) - 1, 'other source')} failed too)" if len(failures) > 1 else ""
        return type(first)(f"No evidence could be gathered{others}. {step}: {first.message}", first.hint)
    if fetched:
        return InputError("The live sources have nothing on this service.", "Check how --service is spelled.")
    if paths := [path for path in (request.alert, *request.logs, *request.metrics) if path]:
        return InputError(f"{redact(', '.join(paths))}: no data in it, so there is nothing to judge.")
    return nothing_given()


def nothing_given() -> InputError:
    return InputError("There is nothing to investigate.", "Give an alert's text, '-', --alert, --logs or --metrics.")


@dataclass
class Reader:
    """Each reader is imported where it is used, so that a run pays only for its own inputs."""

    request: Request
    context: Context
    log_sources: list[Source]
    metric_sources: list[Source]
    on_progress: OnProgress | None
    evidence: Evidence = field(default_factory=Evidence)
    fetched: "dict[str, Fetched]" = field(default_factory=dict)

    @property
    def service(self) -> str | None:
        return self.request.service or (self.evidence.alert and self.evidence.alert.service) or None

    @property
    def started(self) -> datetime | None:
        return self.request.started or (self.evidence.alert and self.evidence.alert.started_at) or None

    def read_alert(self) -> Done:
        request = self.request
        filed = _alert_in(source_at(request.alert)) if request.alert else None
        if request.text == STDIN:
            typed = _alert_in(source_at(STDIN))
        else:
            typed = read_alert(request.text, "the alert's text") if request.text else None
        if filed and typed:
            filed.text = "\n".join(filter(None, (filed.text, typed.title, typed.text)))
        alert = self.evidence.alert = filed or typed
        self._add_places(self.service)
        if alert is None:
            return empty("no alert in it") if request.alert or request.text else skipped("none given")
        return ok(f"{alert.format}, {alert.firing} firing" + (f", {alert.resolved} resolved" if alert.resolved else ""))

    def read_topology(self) -> Done:
        from incidentmind.evidence.topology import read_topology

        settings = self.context.settings.topology
        if self.request.topology:
            edges = read_topology(source_at(self.request.topology))
        elif settings.file:
            edges = read_topology(source_at(self.context.home.resolve(settings.file))) + settings.edges
        else:
            edges = settings.edges
        self.evidence.edges = list(edges)
        self._add_places(*(place for edge in edges for place in edge))
        return ok(counted(len(edges), "call")) if edges else empty("no calls in it")

    def fetch_live(self, trace: Trace) -> None:
        request, alert, service = self.request, self.evidence.alert, self.service
        if service is None:
            trace.run("live", lambda: skipped("no service is named; give --service"))
            return
        from incidentmind.evidence.live.fetching import fetch
        from incidentmind.evidence.live.subject import Subject

        stated = request.conditions.get("namespace")
        namespace = show_value(stated) if stated is not None else alert.labels.get("namespace") if alert else None
        env = request.env or (alert.env if alert else None)
        given = [flag for flag, paths in (("--logs", request.logs), ("--metrics", request.metrics)) if paths]
        subject = Subject(service, self.context.clock(), self.started, env, namespace)
        self.fetched = fetch(subject, self.context, trace, given)

    def read_metrics(self) -> Done:
        series = [one for fetched in self.fetched.values() for one in fetched.series]
        if not (self.metric_sources or series):
            return skipped("none given")
        from incidentmind.evidence.metrics import read_series, summarise

        series += [one for source in self.metric_sources for one in read_series(source)]
        metrics = self.evidence.metrics = summarise(series, self.started)
        if not metrics:
            return empty("no data")
        self._add_places(*(metric.service for metric in metrics))
        return ok(f"{counted(len(metrics), 'series', 'series')}, {sum(metric.score > 0 for metric in metrics)} moved")

    def read_logs(self) -> Done:
        printed = [fetched.log for fetched in self.fetched.values() if fetched.log]
        if not (self.log_sources or printed):
            return empty("no files in it") if self.request.logs else skipped("none given")
        from incidentmind.evidence.logs import read_logs

        evidence = self.evidence
        state_sources, log_sources = _split([*self.log_sources, *printed])
        state = read_state(state_sources)
        evidence.places |= state.places
        evidence.aliases, evidence.objects = state.aliases, state.objects
        evidence.edges = evidence.edges or state.edges
        for source in log_sources:
            if source not in printed:  # the config says whose those are
                source.service = service_of_file(source.service, evidence.places, self.service)
        logs = evidence.logs = read_logs(
            log_sources, now=self.started or self.context.clock(), on_progress=self.on_progress
        )
        mark_new(logs.patterns, self.started)
        logs.patterns = order_patterns([*state.findings, *logs.patterns])
        self._add_places(*(source.service for source in log_sources), *(pattern.service for pattern in logs.patterns))
        if not (logs.events or state.objects):
            return empty("nothing was logged")
        parts = [f"{counted(logs.events, 'event')}, {counted(logs.error_events, 'error')}"] if log_sources else []
        parts += [f"state of {counted(state.objects, 'object')}"] if state_sources else []
        parts += [f"{counted(logs.cut_lines, 'over-long line')} cut"] if logs.cut_lines else []
        return ok(", ".join(parts))

    def _add_places(self, *places: str | None) -> None:
        for place in filter(None, places):
            self.evidence.places.setdefault(place, PlaceKind.SERVICE)


def _alert_in(source: Source) -> Alert | None:
    return read_alert(source.text(MAX_ALERT_BYTES), source.name)


def _split(sources: list[Source]) -> tuple[list[Source], list[Source]]:
    """Cluster state, and logs."""
    state: list[Source] = []
    logs: list[Source] = []
    for source in sources:
        (state if looks_like_state(source.peek()) else logs).append(source)
    return state, logs
