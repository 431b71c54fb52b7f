import asyncio
import dataclasses
import datetime
import enum
import inspect
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import agentdrift
from agentdrift import _client, guard, llm, observe, run, span, tool


@tool
def echo(value):
    return value


def names(trace):
    return [each["name"] for each in trace["spans"]]


def test_concurrent_tasks_are_kept_apart(sent):
    @tool
    async def wait(number):
        return await asyncio.sleep((5 - number) / 1000, number)

    @observe(agent="agent", prompt_version=17, versions={"shard": "b"})
    async def agent(number):
        await asyncio.gather(wait(number), wait(number), asyncio.to_thread(echo, number))

    async def main():
        await asyncio.gather(*map(agent, range(1, 6)))

    asyncio.run(main())
    assert len(sent()) == 5
    for trace in sent():
        assert trace["versions"] == {"prompt_version": "17", "shard": "b"}
        assert [(each["output"], each.get("parent_id")) for each in trace["spans"]] == [(trace["input"], None)] * 3


def test_threads_are_kept_apart_and_can_share_a_run(sent):
    @observe
    def agent(number):
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(agentdrift.in_current_run(echo), [number] * 50))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(agent, range(16)))
    assert len(sent()) == 16
    for trace in sent():
        assert [(each["span_id"], each["output"]) for each in trace["spans"]] == [
            (f"s{n + 1}", trace["input"]) for n in range(50)
        ]


def test_arguments_are_named_and_recorded_as_they_were_at_the_call(sent):
    class Cart:
        @tool
        def add(self, items, item, *, note):
            items.append(item)

    with run("agent"):
        Cart().add([1], 2, note="n")
    assert sent()[0]["spans"][0]["input"] == {"items": [1], "item": 2, "note": "n"}


@pytest.mark.parametrize("decorator", [observe, tool, llm, guard])
def test_a_wrapper_is_the_same_kind_of_function(decorator):
    async def coroutine(a: int): ...

    def generator():
        yield

    async def stream():
        yield

    assert inspect.iscoroutinefunction(decorator(coroutine))
    assert inspect.isgeneratorfunction(decorator(generator))
    assert inspect.isasyncgenfunction(decorator(stream))
    assert inspect.signature(decorator(coroutine)) == inspect.signature(coroutine)


def test_a_generator_stays_in_its_own_run_and_span_wherever_it_is_read(sent):
    @observe
    def writer():
        with span("custom", "draft"):
            reply = yield echo("a")
            yield echo(reply)

    stream = writer()
    next(stream)
    with run("reader"), ThreadPoolExecutor(1) as pool:
        assert pool.submit(stream.send, "b").result() == "b"
        echo(list(stream))
    written, read = sent()
    assert (written["output"], [each.get("parent_id") for each in written["spans"]]) == ("ab", [None, "s1", "s1"])
    assert names(read) == ["echo"]


def test_an_async_stream_that_fails_keeps_what_came_before(sent):
    @observe
    async def agent():
        yield echo("a")
        raise KeyError("broke")

    async def main():
        return [chunk async for chunk in agent()]

    with pytest.raises(KeyError):
        asyncio.run(main())
    assert [(each["output"], each["error"], names(each)) for each in sent()] == [("a", "KeyError: 'broke'", ["echo"])]


def test_a_cancelled_run_is_sent(sent):
    async def main():
        await asyncio.wait_for(observe("agent")(asyncio.sleep)(5), 0.01)

    with pytest.raises(asyncio.TimeoutError):
        asyncio.run(main())
    assert sent()[0]["status"] == "error"


def test_a_run_waits_for_a_stream_that_outlives_it_but_not_for_ever(sent):
    with run("agent"):
        stream = llm(lambda: (word for word in "ab"))()
    next(stream)
    assert sent() == []
    for _ in range(11):
        _client._sweep()
    assert sent()[0]["spans"][0]["metadata"] == {"unfinished": True}


def test_awkward_values_are_described(sent):
    class Unreadable(dict):
        def items(self):
            raise OSError

    circular = {"name": "loop"}
    circular["self"] = circular
    point, color = dataclasses.make_dataclass("Point", ["x"])(1), enum.Enum("Color", {"RED": "red"}).RED
    values = [circular, [float("nan")], 2**64, {(1, 2): {3}}, b"123", datetime.date(2026, 1, 2), point, color]
    with run("agent"):
        for value in [*values, Unreadable(), object(), "\ud800"]:
            assert echo(value) is value
    assert [each["input"] for each in sent()[0]["spans"]] == [
        {"name": "loop", "self": "[circular]"},
        [None],
        "18446744073709551616",
        {"(1, 2)": [3]},
        "[3 bytes]",
        "2026-01-02",
        {"x": 1},
        "red",
        "[unreadable]",
        "[object]",
        "\ud800",
    ]


def test_huge_and_deep_values_are_cut(sent):
    deep = []
    for _ in range(10_000):
        deep = [deep]
    with run("agent"):
        for value in (deep, "x" * 10**7, [0] * 10**6, {"k" * 10**6: 1}, 10**5000):
            echo(value)
    assert max(len(json.dumps(each["input"], separators=",:")) for each in sent()[0]["spans"]) < 2100


def test_a_runaway_run_is_sent_within_the_limits(sent):
    with run("agent"):
        for _ in range(10_005):
            echo("x" * 500)
    [trace] = sent()
    assert (len(trace["spans"]), trace["metadata"]) == (10_000, {"dropped_spans": 5, "text_dropped": True})


def test_a_mask_that_raises_lets_nothing_through(sent):
    agentdrift.configure(mask=lambda text, key: text.missing())
    assert observe("agent")(lambda: "secret")() == "secret"
    assert sent()[0]["output"] == "[mask failed]"


def test_the_environment_sets_versions_and_turns_recording_off(sent, monkeypatch):
    monkeypatch.setenv("AGENTDRIFT_PROMPT_VERSION", "17")
    for disabled in "01":
        monkeypatch.setenv("AGENTDRIFT_DISABLED", disabled)
        agentdrift.configure()
        with run("agent") as current:
            current.score(echo(1))
    assert [(trace["versions"], trace["eval_score"]) for trace in sent()] == [({"prompt_version": "17"}, 1)]


@pytest.mark.parametrize("options", [{"captureIo": False}, {"capture_io": "false"}])
def test_a_misspelt_or_mistyped_option_is_an_error(options):
    with pytest.raises(TypeError, match=next(iter(options))):
        agentdrift.configure(**options)


def test_a_called_agent_starts_with_its_callers_ids_and_one_that_is_too_long_is_left_out(sent):
    with run("outer", conversation_id="c", user_id=7):
        observe("inner", conversation_id="own")(lambda: None)()
        with run("long", user_id="u" * 257):
            pass
    ids = [(trace.get("conversation_id"), trace.get("user_id"), trace["versions"]) for trace in sent()]
    assert ids == [("own", "7", {}), ("c", None, {}), ("c", "7", {})]
