import os
import socket
import sqlite3
from contextlib import closing

import pytest

from tests.conftest import Cli
from tests.hindsight import Hindsight, StandIn


class Engineer(Cli):
    """One person, on a machine of their own."""

    def __init__(self, name, folder, capsys, monkeypatch):
        super().__init__(folder / name, capsys)
        self._monkeypatch = monkeypatch
        self.environ = {"INCIDENTMIND_HOME": str(self.home), "INCIDENTMIND_USER_NAME": name}

    def set(self, **settings):
        self.environ |= {f"INCIDENTMIND_HINDSIGHT_{key.upper()}": str(value) for key, value in settings.items()}
        return self

    def __call__(self, *words):
        with self._monkeypatch.context() as patch:
            for name, value in self.environ.items():
                patch.setenv(name, value)
            return super().__call__(*words)

    def spawn(self, *words):
        return super().spawn(*words, env=self.environ)

    def log(self):
        with closing(sqlite3.connect(self.home / "default.db")) as database:
            return [body for (body,) in database.execute("SELECT body FROM events ORDER BY id")]

    def ids(self, *words):
        return sorted(incident["id"] for incident in self.json("list", "--limit", 1000, *words)["incidents"])

    def files_hold(self, text):
        return any(text.encode() in path.read_bytes() for path in self.home.iterdir() if path.is_file())


@pytest.fixture
def bank():
    return f"test-{os.urandom(4).hex()}"


@pytest.fixture
def engineer(tmp_path, capsys, monkeypatch, server, bank):
    """Makes members of one team. The long timeout keeps a busy machine from failing a test."""
    return lambda name: Engineer(name, tmp_path, capsys, monkeypatch).set(url=server.url, bank=bank, timeout=30)


@pytest.fixture
def nowhere():
    """The address of a port that is ours, and that refuses connections."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture(scope="session")
def open_server():
    with Hindsight() as server:
        yield server


@pytest.fixture
def stand_in():
    with StandIn() as server:
        yield server
