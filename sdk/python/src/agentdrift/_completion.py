import json
from typing import Any

from ._usage import first, get, read_tokens

_ANTHROPIC_COUNTS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


def _parsed(arguments: Any) -> Any:
    try:
        return json.loads(arguments or "{}") if isinstance(arguments, str) else arguments
    except (ValueError, RecursionError):
        return arguments


class Completion:
    """A model's answer, whichever provider gave it, whole or so far."""

    def __init__(self) -> None:
        self.parts: list[str] = []
        self.calls: dict[int, tuple[str, Any]] = {}
        self.usage: dict[str, Any] = {}
        self.failure: str | None = None
        self._counts: dict[str, Any] = {}

    @property
    def text(self) -> str:
        return "".join(part for part in self.parts if isinstance(part, str))

    @property
    def output(self) -> Any:
        calls = [{"name": name, "arguments": _parsed(arguments)} for name, arguments in self.calls.values()]
        if not calls:
            return self.text or None
        return {"content": self.text, "tool_calls": calls} if self.text else {"tool_calls": calls}

    def read(self, value: object) -> bool:
        """Adds a provider's response, or a chunk of its stream. False if the value is neither."""
        try:
            kind = get(value, "type") or ""
            if isinstance(get(value, "choices"), list):
                self._read_chat(value)
            elif get(value, "object") == "response":
                self._read_response(value)
            elif kind == "message":
                self._read_message(value)
            elif kind.startswith("response."):
                self._read_response_event(value)
            elif kind.startswith(("message_", "content_block_")):
                self._read_message_event(value)
            else:
                return False
        except Exception:
            return False
        return True

    def _add_to_call(self, index: int, name: str | None, more: str | None) -> None:
        known_name, earlier = self.calls.get(index, ("", ""))
        self.calls[index] = (name or known_name, (earlier if isinstance(earlier, str) else "") + (more or ""))

    def _refuse(self, text: str) -> None:
        self.parts.append(text)
        self.usage["refused"] = True

    def _finish(self, reason: str) -> None:
        self.usage = {"refused": False, "safety_flagged": reason == "content_filter", **self.usage}
        self.usage["finish_reason"] = reason

    def _read_chat(self, chunk: object) -> None:
        """A whole chat completion reads like a stream of one chunk. Only the first choice is kept."""
        self.usage.update(provider="openai", model=get(chunk, "model") or self.usage.get("model"))
        if get(chunk, "usage"):
            self.usage.update(read_tokens(get(chunk, "usage")))
        choice = next((each for each in get(chunk, "choices") if not get(each, "index")), None)
        message = first(get(choice, "message"), get(choice, "delta"))
        self.parts.append(get(message, "content"))
        if get(message, "refusal"):
            self._refuse(get(message, "refusal"))
        single = get(message, "function_call")
        for position, each in enumerate([{"function": single}] if single else get(message, "tool_calls") or []):
            call = first(get(each, "function"), get(each, "custom"))
            arguments = first(get(call, "arguments"), get(call, "input"))
            self._add_to_call(first(get(each, "index"), position), get(call, "name"), arguments)
        if get(choice, "finish_reason"):
            self._finish(get(choice, "finish_reason"))

    def _read_response(self, response: object) -> None:
        status = get(response, "status")
        self.usage = {"provider": "openai", "model": get(response, "model")}
        if status in ("in_progress", "queued"):
            return
        self.usage.update(read_tokens(get(response, "usage")))
        self.parts = []
        for index, item in enumerate(get(response, "output") or []):
            if get(item, "type") in ("function_call", "custom_tool_call"):
                self.calls[index] = (get(item, "name"), first(get(item, "arguments"), get(item, "input")))
            for part in get(item, "content") or []:
                if get(part, "type") == "output_text":
                    self.parts.append(get(part, "text"))
                elif get(part, "type") == "refusal":
                    self._refuse(get(part, "refusal"))
        if status == "failed":
            self.failure = get(response, "error", "message") or "the response failed"
        self._finish(get(response, "incomplete_details", "reason") or status or "completed")

    def _read_response_event(self, event: object) -> None:
        """The last event holds the whole response. The deltas count only for a stream that is cut short."""
        if get(event, "response"):
            self._read_response(get(event, "response"))
        elif get(event, "type") == "response.output_text.delta":
            self.parts.append(get(event, "delta"))

    def _read_block(self, index: int, block: object) -> None:
        if get(block, "type") == "text":
            self.parts.append(get(block, "text"))
        elif get(block, "type") == "tool_use":
            self.calls[index] = (get(block, "name"), get(block, "input"))

    def _read_stop(self, stop: object, usage: object) -> None:
        """The counts are cumulative, and those that have not changed may be null."""
        self._counts = {name: first(get(usage, name), self._counts.get(name)) for name in _ANTHROPIC_COUNTS}
        if reason := get(stop, "stop_reason"):
            flagged = bool(get(stop, "stop_details", "category"))
            self.usage.update(read_tokens(self._counts), refused=reason == "refusal", safety_flagged=flagged)
            self._finish(reason)

    def _read_message(self, message: object) -> None:
        self.usage = {"provider": "anthropic", "model": get(message, "model")}
        for index, block in enumerate(get(message, "content") or []):
            self._read_block(index, block)
        self._read_stop(message, get(message, "usage"))

    def _read_message_event(self, event: object) -> None:
        kind, index, delta = get(event, "type"), get(event, "index"), get(event, "delta")
        if kind == "message_start":
            self._read_message(get(event, "message"))
        elif kind == "content_block_start":
            self._read_block(index, get(event, "content_block"))
        elif kind == "message_delta":
            self._read_stop(delta, get(event, "usage"))
        elif get(delta, "text"):
            self.parts.append(get(delta, "text"))
        elif get(delta, "partial_json") and index in self.calls:
            self._add_to_call(index, None, get(delta, "partial_json"))
