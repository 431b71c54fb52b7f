import asyncio
import json
from types import SimpleNamespace

import anthropic
import openai
import pydantic
import pytest
from conftest import read_cases, without_times

import agentdrift

CASES = read_cases("model-calls")

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


@pytest.fixture
def provider(listen):
    server = SimpleNamespace(case=None)

    def answer(body, request):
        server.received = body
        if "stream" not in server.case:
            return (
                server.case.get("status", 200),
                {"Content-Type": "application/json"},
                json.dumps(server.case["response"]),
            )
        events = [
            (f"event: {e['type']}\n" if "type" in e else "") + f"data: {json.dumps(e)}\n\n"
            for e in server.case["stream"]
        ]
        return 200, {"Content-Type": "text/event-stream"}, "".join(events)

    def serve(name):
        server.case = CASES[name]
        return {key: value for key, value in CASES[name]["request"].items() if key != "stream"}

    options = {"base_url": listen(answer), "api_key": "provider-key", "max_retries": 0}
    server.serve = serve
    server.openai = lambda kind=openai.OpenAI: agentdrift.wrap_openai(kind(**options))
    server.anthropic = lambda kind=anthropic.Anthropic: agentdrift.wrap_anthropic(kind(**options))
    return server


def create(provider, case, is_async):
    provider.case = case
    if case["api"] == "messages":
        resource = provider.anthropic(anthropic.AsyncAnthropic if is_async else anthropic.Anthropic).messages
    else:
        client = provider.openai(openai.AsyncOpenAI if is_async else openai.OpenAI)
        resource = client.responses if case["api"] == "responses" else client.chat.completions
    return resource.create(**case["request"])


def call_sync(provider, case):
    answer, chunks = create(provider, case, False), []
    for chunk in answer if "stream" in case else [answer]:
        chunks.append(chunk)
        if len(chunks) == case.get("read"):
            break
    return answer, chunks


async def call_async(provider, case):
    answer, chunks = await create(provider, case, True), []
    if "stream" not in case:
        return answer, [answer]
    async with answer:
        async for chunk in answer:
            chunks.append(chunk)
            if len(chunks) == case.get("read"):
                break
    return answer, chunks


def spans(sent):
    return [span for trace in sent() for span in without_times(trace)["spans"]]


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("name", CASES)
def test_case(name, is_async, provider, sent):
    case, request = CASES[name], CASES[name]["request"]
    agentdrift.configure(replay_sample_rate=1)
    with agentdrift.run("agent"):
        _kept_open, chunks = asyncio.run(call_async(provider, case)) if is_async else call_sync(provider, case)
    assert len(chunks) == len(case.get("stream", [1])[: case.get("read")])
    assert provider.received == request
    expected = {"span_id": "s1", "type": "llm", "name": case["api"], "status": "success", "streamed": "stream" in case}
    if "read" not in case and "error" not in case["span"]:
        expected["request"] = request
    assert spans(sent) == [{**expected, "input": request.get("messages", request.get("input")), **case["span"]}]


def test_the_stream_helpers_are_recorded(provider, sent):
    with provider.openai().chat.completions.stream(**provider.serve("chat stream")) as chat:
        chat.get_final_completion()
    with provider.openai().responses.stream(**provider.serve("response stream")) as response:
        response.get_final_response()
    with provider.anthropic().messages.stream(**provider.serve("message stream")) as message:
        assert "".join(message.text_stream) == "Let me look."

    async def stream_async():
        async with provider.anthropic(anthropic.AsyncAnthropic).messages.stream(
            **provider.serve("message stream")
        ) as each:
            await each.get_final_message()

    asyncio.run(stream_async())
    assert [(span["input_tokens"], span["output_tokens"]) for span in spans(sent)] == [(120, 9)] * 4


def test_raw_responses_copies_and_beta_messages_are_recorded_once_each(provider, sent):
    client = agentdrift.wrap_openai(provider.openai())
    assert client.chat.completions.with_raw_response.create(**provider.serve("chat text")).parse().id == "c1"
    client.with_options(timeout=5).chat.completions.create(**provider.serve("chat text"))
    with client.chat.completions.with_streaming_response.create(**provider.serve("chat text")) as raw:
        raw.parse()
    list(client.chat.completions.with_raw_response.create(**provider.serve("chat stream"), stream=True).parse())
    provider.anthropic().beta.messages.create(**provider.serve("message refusal"))
    assert [span["input_tokens"] for span in spans(sent)] == [120] * 5


def test_parse_records_the_request_as_it_was_sent(provider, sent):
    class Weather(pydantic.BaseModel):
        sky: str
        degrees: int | None

    agentdrift.configure(replay_sample_rate=1)
    request = {**provider.serve("structured output that is valid"), "response_format": Weather}
    answer = provider.openai().chat.completions.parse(**request, extra_body={"top_k": 3}, extra_headers={"x-key": "k"})
    assert answer.choices[0].message.parsed.sky == "rain"
    assert [(span["request"], span["schema_valid"]) for span in spans(sent)] == [(provider.received, True)]


def test_an_answer_that_is_sent_back_is_recorded_as_it_was_sent(provider, sent):
    agentdrift.configure(replay_sample_rate=1)
    request = provider.serve("message stream")
    with provider.anthropic().messages.stream(**request) as stream:
        earlier = {"role": "assistant", "content": stream.get_final_message().content}
    provider.serve("message refusal")
    provider.anthropic().messages.create(**{**request, "messages": [earlier]})
    assert spans(sent)[1]["request"] == provider.received


def test_a_failed_call_raises_as_before_and_reports_the_model_behind_its_alias(provider, sent):
    request = provider.serve("chat text")
    provider.openai().chat.completions.create(**request)
    provider.case = {"status": 429, "response": {"error": {"message": "Slow down"}}}
    with pytest.raises(openai.RateLimitError):
        provider.openai().chat.completions.create(**request)
    failed = sent()[1]
    assert (failed["agent"], failed["status"], failed["spans"][0]["model"]) == ("default", "error", "gpt-4o-2024-08-06")


def test_a_client_passed_as_an_argument_does_not_give_away_its_key(provider, sent):
    agentdrift.configure(max_io_chars=10**6)
    with agentdrift.run("agent", input=[provider.openai(), provider.anthropic()]):
        pass
    assert "max_retries" in json.dumps(sent())
    assert "provider-key" not in json.dumps(sent())
