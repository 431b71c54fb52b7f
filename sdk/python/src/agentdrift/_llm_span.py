import random
from typing import Any

from ._completion import Completion
from ._encode import Encoder, count_chars
from ._records import SpanRecord, Step
from ._structured_output import asked_schema, follows_schema
from ._usage import first, known

# The server's limit. A longer request is left out, because a cut one cannot be replayed.
_REQUEST_CHARS = 256_000
_MAX_ALIASES = 1000

# A failed call would otherwise report `gpt-4o` beside the others' `gpt-4o-2024-08-06`, and look like a new version.
_model_by_alias: dict[str, str] = {}
# Drawing from the shared generator would change what a seeded agent does.
_random = random.SystemRandom()


class ResponseFailed(Exception):
    pass


class LlmSpan(SpanRecord):
    def __init__(self, parent: Step, name: str, model: str | None, provider: str | None, is_whole_run: bool) -> None:
        self._asked_model = model
        self._provider = provider
        self._is_whole_run = is_whole_run
        self._schema: Any = None
        self._read: dict[str, Any] = {}
        self._streaming = Completion()
        super().__init__(parent, "llm", name)

    def set_input(self, value: object) -> None:
        """Also takes a provider's request."""
        if (
            isinstance(value, dict)
            and isinstance(value.get("model"), str)
            and ("messages" in value or "input" in value)
        ):
            self.set_request(value)
        else:
            super().set_input(value)

    def set_request(self, request: dict[str, Any]) -> None:
        super().set_input(first(request.get("messages"), request.get("input")))
        self._asked_model = str(request.get("model") or "")
        self._schema = asked_schema(request)
        self.fields["streamed"] = request.get("stream") is True
        if self.settings.capture_io and _random.random() < self.settings.replay_sample_rate:
            encoder = Encoder(_REQUEST_CHARS, self.settings.mask)
            whole = encoder.write(request)
            if not encoder.cut:
                self.texts["request"] = whole

    def set_output(self, value: object) -> None:
        """Also takes a provider's response."""
        completion = Completion()
        if completion.read(value):
            self._set_completion(completion, whole=True)
        else:
            self._set_answer(value, value if isinstance(value, str) else "")

    def add_chunk(self, chunk: object) -> None:
        if isinstance(chunk, str):
            self._streaming.parts.append(chunk)
        elif not self._streaming.read(chunk):
            super().add_chunk(chunk)

    def finish_stream(self, complete: bool) -> None:
        self.fields["streamed"] = True
        if "provider" in self._streaming.usage:
            # A provider's stream is complete only if it gave a finish reason.
            self._set_completion(self._streaming, "finish_reason" in self._streaming.usage)
        elif self._streaming.parts:
            self._set_completion(self._streaming, complete)
        else:
            super().finish_stream(complete)

    def encode(self, with_text: bool) -> dict[str, Any]:
        model = _model_by_alias.get(self._asked_model or "", self._asked_model or None)
        read = {**known({"model": model}), **known(self._read)}
        return {**read, **super().encode(with_text), **known({"provider": self._provider})}

    def _after_end(self) -> None:
        if self.fields["status"] != "success":
            self.texts.pop("request", None)
        super()._after_end()
        if self._is_whole_run:
            self.run.set_status(self.fields["status"])
            self.run.end()

    def _set_completion(self, completion: Completion, whole: bool) -> None:
        usage, text = known(completion.usage), completion.text
        if self._asked_model and "model" in usage and len(_model_by_alias) < _MAX_ALIASES:
            _model_by_alias[self._asked_model] = usage["model"]
        if not whole:
            usage = {"model": usage.get("model"), "provider": usage.get("provider")}
            self.texts.pop("request", None)
            self.set_sdk_metadata("aborted", True)
        elif self._schema is not None and not (usage.get("refused") or completion.calls or completion.failure):
            usage["schema_valid"] = follows_schema(text, self._schema)
        self._read = usage
        self._set_answer(completion.output, text)
        if completion.failure:
            self.fail(ResponseFailed(completion.failure))

    def _set_answer(self, output: object, text: str) -> None:
        if text:
            self.fields["output_chars"] = count_chars(text)
        self._capture("output", output, _REQUEST_CHARS if "request" in self.texts else None)
