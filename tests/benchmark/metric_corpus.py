"""A seeded wide CSV of metrics: `python -m tests.benchmark.metric_corpus SERIES POINTS FILE`."""

import random
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

START = datetime(2026, 11, 17, tzinfo=UTC)
STEP = timedelta(seconds=15)
TROUBLE_FROM = 0.8  # of the way through
TROUBLED_SHARE = 0.02
TROUBLE_FACTOR = 6
NOISE = 0.05

# Each with its usual level and its decimals.
METRICS = (
    *(("p50_ms", 20, 2), ("p99_ms", 180, 2), ("error_rate", 0.004, 5), ("requests_per_second", 400, 1)),
    *(("cpu_cores", 0.6, 3), ("memory_bytes", 4e8, 0), ("pool_in_use", 12, 0), ("queue_depth", 30, 0)),
    *(("gc_pause_ms", 4, 3), ("requests_total", 6000, 0)),
)


def samples(rng, name, level, decimals, points):
    level *= rng.uniform(0.5, 2)
    trouble = int(points * TROUBLE_FROM) if rng.random() < TROUBLED_SHARE else points
    value = 0
    for point in range(points):
        sample = rng.gauss(level, level * NOISE) * (TROUBLE_FACTOR if point >= trouble else 1)
        value = value + sample if name.endswith("_total") else sample
        yield f"{value:.{decimals}f}"


def write(series, points, path, seed=0):
    rng = random.Random(seed)
    columns = {"time": [f"{START + STEP * point:%Y-%m-%dT%H:%M:%SZ}" for point in range(points)]}
    for number in range(series):
        service, which = divmod(number, len(METRICS))
        columns[f"service{service}.{METRICS[which][0]}"] = samples(rng, *METRICS[which], points)
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    Path(path).write_text("".join(",".join(row) + "\n" for row in rows))


if __name__ == "__main__":
    write(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3])
