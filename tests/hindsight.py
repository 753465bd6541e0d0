"""The real Hindsight server, and a stand-in for the faults that it won't produce on demand."""

import os
import shutil
import signal
import subprocess
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import httpx

from tests.scripted_server import Answer, ScriptedServer

SCRIPT = Path(__file__).parent / "servers" / "hindsight-server"


def team_step(result):
    return next(step for step in result["trace"] if step["step"] == "team")


class Hindsight:
    """A server with a database of its own. Use it in a `with`."""

    def __init__(self, key=None, llm="none"):
        self._state = Path(tempfile.mkdtemp(prefix="hindsight-"))  # PostgreSQL's user cannot reach pytest's folders
        self._settings = {
            "HINDSIGHT_DEV_STATE": str(self._state),
            "HINDSIGHT_DEV_KEY": key or "",
            "HINDSIGHT_API_LLM_PROVIDER": llm,
        }
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self._run("stop")
        shutil.rmtree(self._state)

    def start(self):
        self.url = self._run("start")

    def kill(self):
        os.kill(int((self._state / "api.pid").read_text().split()[0]), signal.SIGKILL)

    def call(self, method, bank, path="", **request):
        url = f"{self.url}/v1/default/banks/{bank}{path}"
        return httpx.request(method, url, headers=self._headers, timeout=120, trust_env=False, **request)

    def documents(self, bank, **params):
        return self.call("GET", bank, "/documents", params={"limit": 10_000, **params}).json().get("items", [])

    def _run(self, action):
        done = subprocess.run([SCRIPT, action], env=os.environ | self._settings, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-2000:]
        return done.stdout.strip()


class StandIn(ScriptedServer):
    """Stores and lists one bank's documents. `fault` may answer any request in its place."""

    def __init__(self):
        super().__init__(lambda request: self.fault(request) or self._serve(request))
        self.fault = lambda request: None
        self.stored = {}
        self.now = datetime(2026, 1, 1, tzinfo=UTC)

    def store(self, document, at=None):
        self.now += timedelta(seconds=1)
        name = document["document_id"]
        self.stored[name] = {"id": name, "updated_at": at or self.now, "document_metadata": document["metadata"]}

    def _serve(self, request):
        url = urlsplit(request.path)
        if url.path.endswith("/documents"):
            return self._list(dict(parse_qsl(url.query)))
        if url.path.endswith("/memories"):
            for document in request.json["items"]:
                self.store(document)
        elif request.method == "DELETE":
            self.stored.pop(url.path.rpartition("/")[2], None)
        return Answer({"results": []})

    def _list(self, query):
        start = datetime.fromisoformat(query.get("start_date", "2000-01-01T00:00Z"))
        end = datetime.fromisoformat(query.get("end_date", "3000-01-01T00:00Z"))
        within = [each for each in self.stored.values() if start <= each["updated_at"] < end]
        within.sort(key=lambda each: (each["updated_at"], each["id"]), reverse=True)
        page = within[int(query["offset"]) :][: int(query["limit"])]
        items = [each | {"updated_at": each["updated_at"].isoformat()} for each in page]
        return Answer({"items": items, "total": len(within)})
