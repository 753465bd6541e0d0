"""The lab's service. An order asks `pricing`, writes to Redis, and holds a pooled PostgreSQL connection for a while.

It reads `checkout.json` in its working folder: all of it at the start, and the throttle on every request.
"""

import itertools
import json
import logging
import sys
import time
from http.client import HTTPConnection, HTTPException
from pathlib import Path

import psycopg
import redis
from prometheus_client import Counter, Gauge, generate_latest
from psycopg_pool import ConnectionPool

from tests.lab.web import HOST, serve

QUERY_SECONDS = 0.25
POOL_WAIT_SECONDS = 0.5
FIRST_CONNECTION_SECONDS = 60
LEAKY_RELEASE = "2.5.0"

log = logging.getLogger("checkout")
requests = Counter("http_requests", "Answered requests.", ["code"])


def settings():
    return json.loads(Path("checkout.json").read_text())


class Checkout:
    def __init__(self, release, pool_size, postgres, cache, pricing, **_):
        self._release, self._pricing = release, pricing
        self._cache = redis.Redis.from_url(cache)
        self._pool = ConnectionPool(
            postgres, min_size=pool_size, timeout=POOL_WAIT_SECONDS, kwargs={"autocommit": True}, open=True
        )
        self._pool.putconn(self._pool.getconn(FIRST_CONNECTION_SECONDS))  # it listens only once it can serve
        self._orders, self._leaked = itertools.count(1), []
        Gauge("db_pool_connections_max", "The pool's size.").set(pool_size)
        Gauge("db_pool_connections_in_use", "Connections lent out.").set_function(self._in_use)
        Gauge("db_pool_waiting", "Requests that wait.").set_function(lambda: self._pool.get_stats()["requests_waiting"])
        for code in (200, 429, 503):
            requests.labels(code)
        log.info("starting release %s with a pool of %d", release, pool_size)

    def answer(self, path):
        if path == "/metrics":
            return 200, generate_latest()
        code = 429 if path == "/order?client=partner" and settings()["throttle"] else self._order(next(self._orders))
        requests.labels(code).inc()
        return code, b""

    def _order(self, number):
        try:
            self._price()
            self._cache.set(f"cart:{number % 100}", "paid", ex=60)
            self._store(number)
        except (OSError, HTTPException, redis.RedisError, psycopg.Error) as error:
            log.error("order %d failed: %s: %s", number, type(error).__name__, str(error).partition("\n")[0])
            return 503
        log.info("order %d placed", number)
        return 200

    def _price(self):
        connection = HTTPConnection(HOST, self._pricing, timeout=5)
        try:
            connection.request("GET", "/price")
            connection.getresponse().read()
        except OSError as error:
            raise ConnectionError(f"call to pricing: {error}") from error
        finally:
            connection.close()

    def _store(self, number):
        connection = self._pool.getconn()
        try:
            connection.execute("insert into orders select %s from pg_sleep(%s)", (number, QUERY_SECONDS))
        finally:
            if self._release == LEAKY_RELEASE and number % 2:
                self._leaked.append(connection)
            else:
                self._pool.putconn(connection)

    def _in_use(self):
        stats = self._pool.get_stats()
        return stats["pool_size"] - stats["pool_available"]


if __name__ == "__main__":
    logging.Formatter.converter = time.gmtime
    logging.basicConfig(format="%(asctime)s.%(msecs)03dZ %(levelname)s %(message)s", datefmt="%Y-%m-%dT%H:%M:%S")
    log.setLevel(logging.INFO)
    serve(int(sys.argv[1]), Checkout(**settings()).answer).serve_forever()
