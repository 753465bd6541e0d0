"""Bounded load on the service, and the probe that judges its health by what that load is answered."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException

from tests.lab.servers import wait_for
from tests.lab.web import HOST

TICK_SECONDS = 0.1  # one customer orders at each tick
MAX_IN_FLIGHT = 64
REQUEST_SECONDS = 10
# Counted in ticks and not in seconds, so that a busy machine makes the verdict later and not different.
HEALTHY_TICKS = 40
UNHEALTHY_TICKS = 12
ANSWERED = (200, 429)  # only the partner is ever throttled


@dataclass
class Tick:
    at: float
    expected: int
    answers: list[bool] = field(default_factory=list)


class Load:
    """Use it in a `with`."""

    def __init__(self, port):
        self.partner_orders = 0  # at each tick
        self._port, self._ticks = port, []
        self._stopping = threading.Event()
        self._clock = threading.Thread(target=self._run)

    def __enter__(self):
        self._clock.start()
        return self

    def __exit__(self, *_):
        self._stopping.set()
        self._clock.join()

    def probe(self, healthy_ticks=HEALTHY_TICKS):
        """From now, a run of ticks with no failed order gives the time that it began. Too many failures give None."""
        position, run, failures = len(self._ticks), [], 0
        while len(run) < healthy_ticks:
            tick = self._finished(position)
            position += 1
            if all(tick.answers):
                run.append(tick)
            else:
                run, failures = [], failures + 1
            if failures >= UNHEALTHY_TICKS:
                return None
        return run[0].at

    def _finished(self, position):
        wait_for("a tick", lambda: position < len(self._ticks))
        tick = self._ticks[position]
        wait_for("an answer", lambda: len(tick.answers) == tick.expected)
        return tick

    def _run(self):
        jitter, slots = random.Random(0), threading.Semaphore(MAX_IN_FLIGHT)
        with ThreadPoolExecutor(MAX_IN_FLIGHT) as senders:
            # It never catches up after a stall, since that burst would be a fault of its own.
            while not self._stopping.wait(TICK_SECONDS * jitter.uniform(0.7, 1.3)):
                clients = ["customer", *["partner"] * self.partner_orders]
                tick = Tick(time.monotonic(), len(clients))
                self._ticks.append(tick)
                for client in clients:
                    slots.acquire()
                    senders.submit(self._order, client, tick).add_done_callback(lambda _: slots.release())

    def _order(self, client, tick):
        connection = HTTPConnection(HOST, self._port, timeout=REQUEST_SECONDS)
        try:
            connection.request("POST", f"/order?client={client}")
            tick.answers.append(connection.getresponse().status in ANSWERED)
        except (OSError, HTTPException):
            tick.answers.append(False)
        finally:
            connection.close()
