import gzip
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

import agentdrift
from agentdrift import _log
from agentdrift._settings import Options


def read_cases(name):
    cases = json.loads((Path(__file__).parents[2] / "cases" / f"{name}.json").read_text("utf-8"))
    return {case["name"]: case for case in cases}


def without_times(step):
    rest = {key: value for key, value in step.items() if key not in ("started_at", "ended_at")}
    return {**rest, "spans": [without_times(span) for span in rest["spans"]]} if "spans" in rest else rest


@pytest.fixture(autouse=True)
def sent():
    """Gives each test a fresh SDK, and a function that flushes and returns its traces."""
    texts = []
    _log._warned.clear()
    defaults = dict.fromkeys(Options.__annotations__)
    agentdrift.configure(**{**defaults, "replay_sample_rate": 0, "exporter": SimpleNamespace(export=texts.extend)})

    def flushed():
        agentdrift.flush()
        return [json.loads(text) for text in texts]

    yield flushed
    agentdrift.shutdown(0)


@pytest.fixture
def listen():
    """Starts a server on loopback. `answer` gets each body and request, and gives a status, headers and text."""
    servers = []

    def start(answer):
        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"]))
                is_gzip = self.headers["Content-Encoding"] == "gzip"
                status, headers, text = answer(json.loads(gzip.decompress(body) if is_gzip else body), self)
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(text.encode())

            def log_message(self, *args):
                pass

        servers.append(server := ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        return f"http://127.0.0.1:{server.server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def ingest(listen):
    """Stands in for the server. `script` holds the replies to give before it starts to accept.

    A reply with an event under `until` waits for it.
    """
    server = SimpleNamespace(traces=[], requests=[], script=[])

    def answer(body, request):
        runs, key = len(body["traces"]), request.headers["Authorization"]
        server.requests.append(SimpleNamespace(runs=runs, key=key, path=request.path, at=time.monotonic()))
        server.encoding = request.headers["Content-Encoding"]
        reply = server.script.pop(0) if server.script else {}
        if "until" in reply:
            reply["until"].wait(60)
        if "status" not in reply:
            server.traces.extend(body["traces"])
        return reply.get("status", 202), reply.get("headers", {}), json.dumps({"rejected": reply.get("rejected", [])})

    server.url = listen(answer)
    agentdrift.configure(endpoint=server.url, exporter=None)
    return server
