"""`doctor`'s check of the sources. It runs no command, since it has no real service to ask about."""

import threading
from functools import partial

from incidentmind.config.context import Context
from incidentmind.config.programs import can_start
from incidentmind.config.sources import Command, Query, sources_in
from incidentmind.errors import ConfigError, ServiceError
from incidentmind.evidence.documents import quoted
from incidentmind.evidence.live.commands import arguments_of
from incidentmind.evidence.live.fetching import side_by_side
from incidentmind.evidence.live.queries import run_query
from incidentmind.evidence.live.subject import Fetched, Subject
from incidentmind.evidence.redaction import redact
from incidentmind.model.words import counted
from incidentmind.tracing import Done, ok

STAND_IN = "incidentmind-doctor"


def check_sources(context: Context) -> Done:
    sources = sources_in(context.settings)
    subject = Subject(STAND_IN, context.clock(), env=STAND_IN, namespace=STAND_IN)
    jobs = {name: partial(_check, name, source, subject, context) for name, source in sources.items()}
    sufferers: dict[str, list[str]] = {}  # a Prometheus that is down is said once
    for name, (fetched, _) in side_by_side(jobs, threading.Event()).items():
        if fetched.failure:
            sufferers.setdefault(str(fetched.failure), []).append(redact(name))
    if sufferers:
        raise ServiceError(" ".join(f"{', '.join(names)}: {failure}" for failure, names in sufferers.items()))
    queries = sum(isinstance(source, Query) for source in sources.values())
    parts = [f"Prometheus ran {counted(queries, 'query', 'queries')}"] if queries else []
    parts += [f"{counted(len(sources) - queries, 'command')} found, not run"] if len(sources) > queries else []
    return ok("; ".join(parts))


def _check(name: str, source: Query | Command | ConfigError, subject: Subject, context: Context) -> Fetched:
    if isinstance(source, ConfigError):
        raise source
    if isinstance(source, Query):
        return run_query(name, source, subject, context)
    command = arguments_of(source, subject)
    if not can_start(command, context):
        raise ServiceError(f"{quoted(command[0])} is not a program that can be run here.")
    return Fetched()
