"""Seeded logs of any size, for measuring speed: `python log_corpus.py KIND MEGABYTES FILE`."""

import json
import random
import string
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

START = datetime(2026, 3, 9, 14, tzinfo=UTC)
BASE62 = string.ascii_letters + string.digits
SERVICES = ["basket", "billing", "catalog", "courier", "gateway", "ledger", "mailer", "search"]
THINGS = ["order", "invoice", "parcel", "refund", "voucher", "account", "review", "address"]
USERS = ["amara", "bo", "chidi", "dagny", "emre", "farah", "goran", "hana", "ines", "jun"]

# Weight, level, message.
MESSAGES = [
    (30, "INFO", "GET /api/{thing}s/{number} {status} in {millis} ms from {address}"),
    (14, "INFO", "{thing} {uuid} saved by worker {small}"),
    (10, "DEBUG", "cache lookup for {thing}:{hex} took {millis} us, {small} entries evicted"),
    (10, "INFO", "published {small} {thing} events to partition {small} at offset {number}"),
    (8, "INFO", "call to {service} at {address}:8443 finished, trace {hex}"),
    (6, "DEBUG", "pool has {small} idle and {small} busy connections"),
    (6, "INFO", "health check of {service}-7c9f6d8b54-{pod} passed"),
    (5, "INFO", "wrote {number} bytes to /var/spool/{service}/{hex}.part"),
    (4, "WARN", "query on {thing}s took {millis} ms, over the budget of 250 ms"),
    (3, "WARN", "retry {small} of call to {service} after status 503"),
    (2, "ERROR", "could not reach {service} at {address}:5432: connection refused"),
    (1, "ERROR", "{thing} {number} was rejected: version {small} is stale"),
    (1, "ERROR", "export job {uuid} ended with exit code 137"),
]
JAVA_TRACE = """java.lang.IllegalStateException: {thing} {number} was not stored
{frames}
Caused by: java.net.SocketTimeoutException: no answer from {address} after {millis} ms
\tat java.base/sun.nio.ch.NioSocketImpl.timedRead(NioSocketImpl.java:278)
\tat com.example.{service}.Store.write(Store.java:{small})
\t... {small} more"""
PYTHON_TRACE = """Traceback (most recent call last):
  File "/srv/{service}/handlers.py", line {small}, in handle
    return store_{thing}(request)
  File "/srv/{service}/store.py", line {millis}, in store_{thing}
    cursor.execute(statement, values)
TimeoutError: lock on {thing} {number} not granted in {millis} ms"""
JAVA_LAYERS = ["Store", "Service", "Controller", "AuthFilter", "TraceFilter", "Dispatcher", "Connector", "Worker"]


class Values(dict):
    """Makes up each value that a message asks for."""

    def __init__(self, rng):
        self.makers = {
            "thing": lambda: rng.choice(THINGS),
            "service": lambda: rng.choice(SERVICES),
            "number": lambda: rng.randrange(10**7),
            "small": lambda: rng.randrange(1, 64),
            "millis": lambda: rng.randrange(1, 5000),
            "status": lambda: rng.choices([200, 201, 304, 404, 503], [85, 6, 4, 4, 1])[0],
            "address": lambda: f"10.{rng.randrange(4)}.{rng.randrange(256)}.{rng.randrange(256)}",
            "hex": lambda: rng.randbytes(8).hex(),
            "uuid": lambda: "-".join(rng.randbytes(size).hex() for size in (4, 2, 2, 2, 6)),
            "pod": lambda: rng.choice(["b2x7k", "m9q4z", "xkqzv"]),
            "frames": lambda: java_frames(rng.choice(SERVICES)),
        }

    def __missing__(self, name):
        return self.makers[name]()


def java_frames(service):
    return "\n".join(f"\tat com.example.{service}.{name}.run({name}.java:{len(name) * 13})" for name in JAVA_LAYERS)


def plain(rng, values, time, level, message):
    thread, logger = f"http-exec-{rng.randrange(32)}", f"c.e.shop.{rng.choice(JAVA_LAYERS[:3])}"
    return f"{time} {level:5} [{thread}] {logger} - {message}"


def json_line(rng, values, time, level, message):
    record = {"time": time, "level": level.lower(), "service": rng.choice(SERVICES[:3]), "msg": message}
    record |= {"trace_id": rng.randbytes(16).hex(), "user": rng.choice(USERS), "elapsed": round(rng.random(), 4)}
    if level == "ERROR":
        record["error"] = "context deadline exceeded"
    return json.dumps(record, separators=(",", ":"))


def with_traces(rng, values, time, level, message):
    if rng.random() > 0.15:
        return plain(rng, values, time, level, message)
    trace = rng.choice([JAVA_TRACE, PYTHON_TRACE]).format_map(values)
    return plain(rng, values, time, "ERROR", f"request failed\n{trace}")


def with_unique_id(rng, values, time, level, message):
    return plain(rng, values, time, level, f"{message} ref {''.join(rng.choices(BASE62, k=20))}")


KINDS = {"plain": plain, "json": json_line, "traces": with_traces, "unique": with_unique_id}


def events(kind, size, seed=0):
    """Whole events, each ending in a newline, until they add up to `size` bytes."""
    rng = random.Random(seed)
    values = Values(rng)
    weighted = [(level, message) for weight, level, message in MESSAGES for _ in range(weight)]
    moment = START
    while size > 0:
        moment += timedelta(milliseconds=rng.randrange(8))
        level, message = rng.choice(weighted)
        time = moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
        event = f"{KINDS[kind](rng, values, time, level, message.format_map(values))}\n".encode()
        size -= len(event)
        yield event


def write(kind, size, path, seed=0):
    with Path(path).open("wb") as file:
        file.writelines(events(kind, size, seed))


if __name__ == "__main__":
    write(sys.argv[1], int(float(sys.argv[2]) * 2**20), sys.argv[3])
