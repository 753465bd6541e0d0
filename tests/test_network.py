import socket
import threading

import pytest

from incidentmind.errors import ServiceError
from incidentmind.network import Deadline, DeadlineError, Service
from tests.scripted_server import Answer, ScriptedServer

AMPLE = 30


def test_requests_keep_the_base_urls_query_name_the_program_and_share_a_connection():
    with ScriptedServer(Answer({"a": 1})) as server, Service("It", f"{server.url}/v1/?version=2", "k3y-k3y") as service:
        assert service.request("POST", "chat", Deadline(AMPLE), body={"é": 1}, params={"q": "a&b"}).json() == {"a": 1}
        service.request("GET", "/models", Deadline(AMPLE))
    first, second = server.requests
    assert (first.path, first.json, second.path) == ("/v1/chat?version=2&q=a%26b", {"é": 1}, "/v1/models?version=2")
    assert first.headers["user-agent"].startswith("incidentmind/")
    assert first.headers["authorization"] == "Bearer k3y-k3y"
    assert first.client_port == second.client_port


@pytest.mark.parametrize("fault", ["stall", "drip", "drip headers"])
def test_a_slow_server_cannot_outlast_the_deadline(fault):
    late = pytest.raises(DeadlineError, match=r"within 0\.3 s")
    with ScriptedServer(Answer(fault=fault)) as server, Service("It", server.url) as service, late:
        service.request("GET", "", Deadline(0.3))


def test_a_slow_name_look_up_cannot_outlast_the_deadline(monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_: released.wait() and [])
    with Service("It", "http://localhost") as service, pytest.raises(DeadlineError):
        service.request("GET", "", Deadline(0.3))
    released.set()


def test_a_redirect_is_not_followed():
    with ScriptedServer(Answer(status=307, headers={"Location": "/other"})) as server, Service("It", server.url) as it:
        assert it.request("GET", "", Deadline(AMPLE)).status == 307
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("answer", "told"),
    [
        (Answer(b"x" * 2000), "more than 1,000 bytes"),
        (Answer(fault="hang up"), "no whole answer"),
        (Answer(b"<html>"), "not with JSON"),
        (Answer(b"plain", headers={"Content-Encoding": "gzip"}), "no whole answer"),
    ],
)
def test_a_failure_is_named_without_the_urls_credentials(answer, told):
    with ScriptedServer(answer) as server:
        url = server.url.replace("//", "//me:hunter2@") + "?token=hunter2"
        with Service("It", url, max_bytes=1000) as service, pytest.raises(ServiceError, match=told) as raised:
            service.request("GET", "", Deadline(AMPLE)).json()
    assert "hunter2" not in str(raised.value)


def test_a_port_with_no_listener_is_named():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        service = Service("It", f"http://127.0.0.1:{unheard.getsockname()[1]}")
        with service, pytest.raises(ServiceError, match="could not be reached: connection refused"):
            service.request("GET", "", Deadline(AMPLE))
