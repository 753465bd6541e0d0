"""A loopback HTTP server that answers from a script, for faults that a real server won't produce on demand."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DRIP_SECONDS = 0.02


@dataclass
class Answer:
    body: object = b""  # bytes go as they are, and anything else as JSON
    status: int = 200
    headers: dict = field(default_factory=dict)
    fault: str | None = None  # "stall", "drip", "drip headers" or "hang up"


@dataclass
class Received:
    method: str
    path: str
    headers: dict  # names in lower case
    body: bytes
    client_port: int

    @property
    def json(self):
        return json.loads(self.body)


class ScriptedServer:
    """Each request takes the script's next entry, and the last repeats. An entry is an Answer, or a function
    from a Received to one. Use it in a `with`."""

    def __init__(self, *script):
        self.play(*script)
        self.stopping = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.owner = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def play(self, *script):
        self.script, self.requests = list(script), []

    def answer(self, request):
        entry = self.script[min(len(self.requests), len(self.script) - 1)]
        self.requests.append(request)
        return entry(request) if callable(entry) else entry

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stopping.set()
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # clients that give up are the point
            super().handle()

    def respond(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        answer = self.server.owner.answer(Received(self.command, self.path, headers, body, self.client_address[1]))
        if answer.fault:
            self.misbehave(answer.fault, self.server.owner.stopping)
            return
        content = answer.body if isinstance(answer.body, bytes) else json.dumps(answer.body).encode()
        self.send_response(answer.status)
        for name, value in {"Content-Type": "application/json", **answer.headers}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = respond

    def misbehave(self, fault, stopping):
        self.close_connection = True
        if fault == "stall":
            stopping.wait()
        elif fault != "hang up":
            self.wfile.write(b"HTTP/1.1 200 OK\r\n" + {"drip": b"\r\n", "drip headers": b"X-Slow: "}[fault])
            while not stopping.wait(DRIP_SECONDS):
                self.wfile.write(b" ")

    def log_message(self, *_):
        pass
