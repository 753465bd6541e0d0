"""Asks all the sources side by side, and leaves a trace step for each."""

import threading
import time
from collections.abc import Callable, Collection, Mapping
from functools import partial

from incidentmind.config.context import Context
from incidentmind.config.sources import Command, Query, sources_in
from incidentmind.errors import ConfigError, ServiceError
from incidentmind.evidence.live.commands import run_command
from incidentmind.evidence.live.queries import run_query
from incidentmind.evidence.live.subject import Fetched, Subject
from incidentmind.evidence.redaction import redact
from incidentmind.model.report import Step, StepStatus
from incidentmind.tracing import Trace

GRACE_SECONDS = 0.3
Timed = tuple[Fetched, int]  # with the milliseconds that it took


def fetch(subject: Subject, context: Context, trace: Trace, given: Collection[str]) -> dict[str, Fetched]:
    """What each source brought, by its step's name. `given` holds the flags that stand in for a kind of source."""
    stop = threading.Event()
    jobs: dict[str, Callable[[], Fetched]] = {}
    passed_over = []
    for name, source in sources_in(context.settings).items():
        step, flag = f"live.{redact(name)}", "--metrics" if isinstance(source, Query) else "--logs"
        if isinstance(source, ConfigError):
            jobs[step] = partial(Fetched, failure=source)
        elif not source.serves(subject.service):
            continue
        elif flag in given:
            passed_over.append(Step(step=step, status=StepStatus.SKIPPED, detail=f"{flag} was given"))
        elif isinstance(source, Command):
            jobs[step] = partial(run_command, name, source, subject, context, stop)
        else:
            jobs[step] = partial(run_query, name, source, subject, context)
    results = side_by_side(jobs, stop)
    for step, (fetched, ms) in results.items():
        status, detail = StepStatus.OK if fetched.log or fetched.series else StepStatus.EMPTY, fetched.detail
        if fetched.failure:
            status, detail = StepStatus.FAILED, fetched.failure.message
            trace.warnings.append(f"{step}: {fetched.failure}")
        trace.steps.append(Step(step=step, status=status, detail=detail, ms=ms))
    trace.steps += passed_over
    if not (jobs or passed_over):
        trace.steps.append(Step(step="live", status=StepStatus.SKIPPED, detail=f"no source serves {subject.service}"))
    return {step: fetched for step, (fetched, _) in results.items()}


def side_by_side(jobs: Mapping[str, Callable[[], Fetched]], stop: threading.Event) -> dict[str, Timed]:
    """On Ctrl-C, `stop` tells the commands to end their programs, and a query that still waits is left behind."""
    results: dict[str, Timed] = {}

    def work(name: str) -> None:
        began = time.perf_counter()
        try:
            fetched = jobs[name]()
        except (ConfigError, ServiceError) as error:
            fetched = Fetched(failure=error)
        results[name] = fetched, round(1000 * (time.perf_counter() - began))

    # Not a pool, whose threads are waited for when the program exits.
    workers = [threading.Thread(target=work, args=(name,), daemon=True) for name in jobs]
    try:
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
    except KeyboardInterrupt:
        stop.set()
        time.sleep(GRACE_SECONDS)
        raise
    return {name: results[name] for name in jobs}
