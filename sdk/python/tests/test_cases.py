import contextlib
import itertools
from datetime import datetime, timezone

import pytest
from conftest import read_cases, without_times

import agentdrift

CASES = read_cases("runs")


class ToolFailure(Exception):
    pass


class Player:
    now_ms = datetime(2026, 9, 16, 9, 42, tzinfo=timezone.utc).timestamp() * 1000

    def body(self, step):
        self.now_ms += step.get("ms", 0)
        for inner in step.get("steps", []):
            with contextlib.suppress(Exception) if inner.get("catch") else contextlib.nullcontext():
                self.play(inner)
        if "throws" in step:
            raise ToolFailure(step["throws"])
        return (chunk for chunk in step["stream"]) if "stream" in step else step.get("returns")

    def play(self, step):
        if "usage" in step:
            agentdrift.record_usage(**step["usage"])
        elif "score" in step:
            agentdrift.score(step["score"])
        elif "ids" in step:
            agentdrift.set_ids(**step["ids"])
        elif "metadata" in step:
            agentdrift.set_metadata(step["metadata"])
        elif "span" in step:
            with agentdrift.span(step["type"], step["span"]):
                self.body(step)
        else:
            self.call(step)

    def call(self, step):
        record = (
            agentdrift.llm(step["llm"])
            if "llm" in step
            else agentdrift.tool(step["tool"], type=step.get("type", "tool"))
        )
        function = record(lambda value: self.body(step))
        result = (agentdrift.guard(function) if step.get("guard") else function)(step.get("input"))
        if "stream" in step:
            list(itertools.islice(result, step.get("read")))


@pytest.mark.parametrize("name", CASES)
def test_case(name, sent):
    options, root, trace = dict(CASES[name]["options"]), CASES[name]["run"], CASES[name]["trace"]
    player, hidden, approval = Player(), options.pop("mask", None), options.pop("approval", None)
    agentdrift.configure(
        **options,
        clock=lambda: player.now_ms / 1000,
        mask=hidden and (lambda text, key: text.replace(hidden, "[hidden]")),
        approval_handler=approval and (lambda request: player.body(approval)),
    )
    outcome = (
        contextlib.nullcontext()
        if trace["status"] == "success"
        else pytest.raises((ToolFailure, agentdrift.GuardrailBlocked))
    )
    with outcome, agentdrift.run("agent", run_id="run", input=root.get("input"), **root.get("versions", {})) as run:
        run.set_output(player.body(root))
    traces = sent() if "started_at" in trace else [without_times(each) for each in sent()]
    assert traces == [{"run_id": "run", "agent": "agent", **trace}]
