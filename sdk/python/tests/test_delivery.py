import os
import signal
import socket
import subprocess
import sys
import threading
import time

import pytest

import agentdrift


def record(count, output=None):
    for number in range(count):
        with agentdrift.run("a", run_id=f"r{number}") as run:
            run.set_output(output)


def test_runs_go_in_the_background_in_batches_and_in_order(ingest):
    agentdrift.configure(api_key="key\n")
    record(501)
    deadline = time.monotonic() + 60
    while len(ingest.traces) < 501 and time.monotonic() < deadline:
        time.sleep(0.02)
    assert [trace["run_id"] for trace in ingest.traces] == [f"r{number}" for number in range(501)]
    assert {(each.path, each.key) for each in ingest.requests} == {("/api/v1/traces", "Bearer key")}
    assert len(ingest.requests) < 5


def test_a_server_on_another_host_gets_gzip(ingest, monkeypatch):
    look_up = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *rest: look_up("127.0.0.1", *rest))
    agentdrift.configure(endpoint=ingest.url.replace("127.0.0.1", "drift.test") + "/")
    record(1, "é🌧")
    assert agentdrift.flush()
    assert (ingest.encoding, ingest.traces[0]["output"]) == ("gzip", "é🌧")


def test_an_outage_loses_nothing_warns_once_and_obeys_retry_after(ingest, caplog):
    ingest.script += [{"status": 503}, {"status": 429, "headers": {"Retry-After": "1"}}]
    record(3)
    assert agentdrift.flush()
    assert (len(ingest.traces), len(caplog.records)) == (3, 1)
    assert ingest.requests[2].at - ingest.requests[1].at >= 1


def test_a_flush_gives_up_in_time_and_the_runs_stay_queued(ingest):
    ingest.script.append({"until": (answer := threading.Event())})
    record(2)
    assert (agentdrift.flush(0.05), agentdrift.stats().queued) == (False, 2)
    answer.set()
    assert agentdrift.flush()


def test_a_full_queue_drops_new_runs_and_counts_them(ingest):
    ingest.script.append({"until": (answer := threading.Event())})
    agentdrift.configure(max_queue_bytes=12_000)
    before = agentdrift.stats()
    record(20, "x" * 1000)
    answer.set()
    assert not agentdrift.flush()
    assert (len(ingest.traces), agentdrift.stats().dropped - before.dropped) == (10, 10)


def test_refusals_are_counted_explained_once_and_not_retried(ingest, caplog):
    ingest.script += [{"rejected": [{"reason": "agent: is empty"}]}, {"status": 401}]
    before = agentdrift.stats()
    for count in (3, 2):
        record(count)
        assert not agentdrift.flush()
    assert (agentdrift.stats().rejected - before.rejected, len(ingest.requests)) == (3, 2)
    assert ["agent: is empty" in message for message in caplog.messages] == [True]


def test_a_batch_that_is_too_large_is_halved(ingest):
    ingest.script.append({"status": 413})
    record(4)
    assert agentdrift.flush()
    assert [each.runs for each in ingest.requests] == [4, 2, 2]


def run_program(ingest, tmp_path, source):
    header = "import os, signal, sys, multiprocessing, agentdrift\n@agentdrift.observe\ndef agent(n): return 1 / n\n"
    (tmp_path / "program.py").write_text(f"{header}if __name__ == '__main__':\n    {source}")
    command = [sys.executable, tmp_path / "program.py"]
    return subprocess.run(command, env={"AGENTDRIFT_ENDPOINT": ingest.url}, capture_output=True, timeout=90).returncode


def test_the_run_that_crashes_the_process_is_delivered(ingest, tmp_path):
    assert run_program(ingest, tmp_path, "agent(1); agent(0)") == 1
    assert [trace["status"] for trace in ingest.traces] == ["success", "error"]


@pytest.mark.parametrize(
    ("source", "code"),
    [
        ("agent(1)", -signal.SIGTERM),
        ("signal.signal(signal.SIGTERM, lambda *_: sys.exit(4)); agent(1)", 4),
        ("agent(1); chained = signal.signal(signal.SIGTERM, lambda *args: chained(*args) or sys.exit(4))", 4),
    ],
)
def test_sigterm_delivers_and_ends_the_process_as_it_would_have(ingest, tmp_path, source, code):
    assert run_program(ingest, tmp_path, f"{source}; signal.raise_signal(signal.SIGTERM); agent(2)") == code
    assert [trace["input"] for trace in ingest.traces] == [1]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork on this platform")
@pytest.mark.parametrize(
    "source",
    [
        "agent(1); child = os.fork(); agent(2 if child else 3); child and os.wait()",
        "agent(1); agent(3); multiprocessing.get_context('fork').Process(target=agent, args=[2]).start()",
        "agent(1); pool = multiprocessing.get_context('fork').Pool(2); pool.map(agent, [2, 3]); pool.terminate()",
        "agent(1); pool = multiprocessing.get_context('spawn').Pool(1); pool.map(agent, [2, 3]); pool.terminate()",
    ],
)
def test_each_process_sends_its_own_runs_once(ingest, tmp_path, source):
    assert run_program(ingest, tmp_path, source) == 0
    assert sorted(trace["input"] for trace in ingest.traces) == [1, 2, 3]
