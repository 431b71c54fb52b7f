from typing import Any, TypeVar

from ._context import start_model_call
from ._follow import Arguments, Keywords, record_calls
from ._records import Step
from ._usage import first, get

Client = TypeVar("Client")

_OPENAI_CALLS = {"/chat/completions": "chat.completions", "/responses": "responses"}
_ANTHROPIC_CALLS = {"/v1/messages": "messages", "/v1/messages?beta=true": "beta.messages"}


def _wrap(client: Any, calls: dict[str, str], provider: str, agent: str | None) -> None:
    """`create`, `parse`, `stream` and `with_raw_response` all reach `request`, with the body as it will be sent."""
    if not hasattr(client, "request") or not hasattr(client, "copy"):
        raise TypeError(f"Expected a client of the {provider} package, not {type(client).__name__}.")
    if vars(client).get("_agentdrift_wrapped"):
        return

    def start(args: Arguments, kwargs: Keywords) -> Step | None:
        options = first(*args[1:], kwargs.get("options"))
        name, body = calls.get(get(options, "url")), get(options, "json_data")
        span = start_model_call(name, None, provider, agent) if name and isinstance(body, dict) else None
        if span:
            span.set_request({**body, **(get(options, "extra_json") or {})})
        return span

    def copy(*args: Any, **kwargs: Any) -> Any:
        another = plain_copy(*args, **kwargs)
        _wrap(another, calls, provider, agent)
        return another

    plain_copy = client.copy
    client.request = record_calls(client.request, start)
    client.copy = client.with_options = copy
    client._agentdrift_wrapped = True


def wrap_openai(client: Client, *, agent: str | None = None, provider: str = "openai") -> Client:
    """Records the client's chat completions and responses, and gives the same client back.

    `agent` is the agent for calls made outside any run.
    """
    _wrap(client, _OPENAI_CALLS, provider, agent)
    return client


def wrap_anthropic(client: Client, *, agent: str | None = None, provider: str = "anthropic") -> Client:
    """Records the client's messages, and gives the same client back."""
    _wrap(client, _ANTHROPIC_CALLS, provider, agent)
    return client
