from __future__ import annotations

import contextlib
import json
import os
import threading
import time
import uuid
from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, Literal

from ._client import deliver, queue, unfinished, wait_for
from ._completion import Completion
from ._encode import MASK_FAILED, Encoder, count_chars, mask_text
from ._log import warn_once
from ._policy import GuardrailBlocked
from ._queue import BATCH_BYTES
from ._settings import Settings, Version, merge_versions
from ._usage import Usage, add_usage, known, read_tokens

if TYPE_CHECKING:
    from typing_extensions import Unpack

SpanType = Literal["llm", "tool", "retrieval", "memory", "guardrail", "custom"]
Status = Literal["success", "error", "blocked"]
Id = str | int | uuid.UUID | None

# The server refuses a trace with more.
_MAX_SPANS = 10_000
_LONGEST_ID = 256
_MAX_METADATA_KEYS = 128
_METADATA_CHARS = 2000
_EPOCH = datetime(1970, 1, 1)


def _format_time(seconds: float) -> str:
    return (_EPOCH + timedelta(seconds=seconds)).isoformat(timespec="microseconds") + "Z"


def _system_clock() -> Callable[[], float]:
    """A monotonic clock for one run, which starts at the wall-clock time."""
    origin = time.time() - time.perf_counter()
    return lambda: origin + time.perf_counter()


class Step:
    """What a run and a span share. Values are copied at once, because the agent goes on to change them."""

    run: RunRecord

    def __init__(self, settings: Settings, started_at: float) -> None:
        self.settings = settings
        self.ended = False
        self.fields: dict[str, Any] = {"started_at": _format_time(started_at)}
        self.texts: dict[str, Any] = {}
        self._metadata: dict[str, Any] = {}
        self._chunks: list[object] = []

    def set_input(self, value: object) -> None:
        self._capture("input", value)

    def set_output(self, value: object) -> None:
        self._capture("output", value)

    def set_status(self, status: Status) -> None:
        self.fields["status"] = status

    def set_metadata(self, metadata: Mapping[str, object] | None = None, /, **more: object) -> None:
        for key, value in {**(metadata or {}), **more}.items():
            if value is not None:
                self.set_sdk_metadata(str(key), Encoder(_METADATA_CHARS, self.settings.mask).write(value, str(key)))

    def set_sdk_metadata(self, key: str, value: object) -> None:
        """Adds metadata of the SDK's own, which is not masked."""
        if len(self._metadata) < _MAX_METADATA_KEYS or key in self._metadata:
            self._metadata[key] = value

    def add_chunk(self, chunk: object) -> None:
        """Only as many chunks are held as could be sent."""
        if self.settings.capture_io and len(self._chunks) < 2 * self.settings.max_io_chars:
            self._chunks.append(chunk)

    def finish_stream(self, complete: bool) -> None:
        """Text chunks are joined; others are listed."""
        texts = [chunk for chunk in self._chunks if isinstance(chunk, str)]
        if self._chunks and "output" not in self.texts:
            self.set_output("".join(texts) if len(texts) == len(self._chunks) else self._chunks)

    def succeed(self, result: object) -> None:
        """Ends with what the function returned, unless it set an output itself."""
        if result is not None and "output" not in self.texts:
            self.set_output(result)
        self.end()

    def fail(self, error: BaseException) -> None:
        is_clean_exit = isinstance(error, GeneratorExit) or (isinstance(error, SystemExit) and not error.code)
        if not self.ended and not is_clean_exit:
            self.fields["status"] = "blocked" if isinstance(error, GuardrailBlocked) else "error"
            self.fields["error"] = type(error).__name__
            with contextlib.suppress(Exception):
                self._capture("error", f"{type(error).__name__}: {error}")
        self.end()

    def end(self) -> None:
        if not self.ended:
            self.fields.setdefault("status", "success")
            self.fields["ended_at"] = _format_time(self.run.clock())
            self.ended = True
            self._after_end()

    def encode(self, with_text: bool) -> dict[str, Any]:
        if not self.ended:
            self.set_sdk_metadata("unfinished", True)
        encoded = {**self.fields, **self.texts} if with_text else {**self.fields}
        return {**encoded, "metadata": self._metadata.copy()} if self._metadata else encoded

    def _after_end(self) -> None:
        raise NotImplementedError

    def _capture(self, field: str, value: object, room: int | None = None) -> None:
        if self.settings.capture_io and value is not None:
            self.texts[field] = Encoder(room or self.settings.max_io_chars, self.settings.mask).write(value)


class RunRecord(Step):
    def __init__(self, settings: Settings, agent: str, run_id: str | None, versions: Mapping[str, Version]) -> None:
        self.run = self
        self.clock = settings.clock or _system_clock()
        super().__init__(settings, self.clock())
        self.id = str(run_id or uuid.uuid4())
        self.fields.update(run_id=self.id, agent=str(agent), versions=merge_versions(settings.versions, versions))
        self.ids: dict[str, str] = {}
        self.idle_minutes = 0
        self.being_read: set[Step] = set()
        self._process = os.getpid()
        self._lock = threading.RLock()
        self._closed = False
        self._spans: list[SpanRecord] = []
        self._started_spans = self._open_spans = 0

    @property
    def closed(self) -> bool:
        """It has been handed over for delivery, or it is the parent process's to deliver."""
        return self._closed or self._process != os.getpid()

    @property
    def is_over(self) -> bool:
        """Its own code has returned, and nobody is reading any of its streams."""
        return self.ended and not self.being_read

    def set_ids(self, *, conversation_id: Id = None, user_id: Id = None) -> None:
        if conversation_id is not None:
            self._set_id("conversation_id", conversation_id)
        if user_id is not None:
            self._set_id("user_id", user_id)

    def score(self, value: float) -> None:
        with contextlib.suppress(TypeError, ValueError, OverflowError):
            if abs(float(value)) <= 1e12:
                self.fields["eval_score"] = float(value)
                return
        warn_once("score", "A score that is not a finite number was left out.")

    def span_started(self, span: SpanRecord) -> None:
        with self._lock:
            self.idle_minutes = 0
            self._open_spans += 1
            self._started_spans += 1
            span.fields["span_id"] = f"s{self._started_spans}"
            if self._started_spans <= _MAX_SPANS:
                self._spans.append(span)

    def span_ended(self) -> None:
        if self.closed:
            return
        with self._lock:
            self._open_spans -= 1
        if self.ended and self._open_spans == 0:
            self.close()

    def close(self) -> None:
        if self.closed:
            return
        with self._lock:
            was_closed, self._closed = self._closed, True
        if was_closed:
            return
        unfinished.pop(self, None)
        if self._started_spans > _MAX_SPANS:
            self.set_sdk_metadata("dropped_spans", self._started_spans - _MAX_SPANS)
        try:
            deliver(self._to_json())
        except Exception as error:
            queue.drop(f"A run was dropped: {error}")

    def _after_end(self) -> None:
        if self._open_spans == 0:
            self.close()
        elif not self.closed:
            wait_for(self)

    def _set_id(self, field: str, value: Id) -> None:
        text = mask_text(self.settings.mask, str(value), field)
        self.ids.pop(field, None)
        if count_chars(text) > _LONGEST_ID:
            warn_once("id", f"An id of over {_LONGEST_ID} characters was left out.")
        elif text not in ("", MASK_FAILED):
            self.ids[field] = text

    def _to_json(self) -> str:
        for with_text in (True, False):
            trace = {**self.encode(with_text), **self.ids, "spans": [span.encode(with_text) for span in self._spans]}
            if len(text := json.dumps(trace, separators=(",", ":"), allow_nan=False)) <= BATCH_BYTES:
                return text
            self.set_sdk_metadata("text_dropped", True)
        raise ValueError("even without its text, it is too large to send")


class SpanRecord(Step):
    def __init__(self, parent: Step, type: SpanType, name: str) -> None:
        self.run = parent.run
        super().__init__(parent.settings, self.run.clock())
        self.fields.update(type=type, name=str(name))
        if parent is not self.run:
            self.fields["parent_id"] = parent.fields["span_id"]
        self._recorded: dict[str, Any] = {}
        self.run.span_started(self)

    def record_usage(self, response: object = None, /, **usage: Unpack[Usage]) -> None:
        completion = Completion()
        read = completion.usage if completion.read(response) else read_tokens(response)
        add_usage(self._recorded, {**known(read), **known(usage)})

    def encode(self, with_text: bool) -> dict[str, Any]:
        return {**super().encode(with_text), **self._recorded}

    def _after_end(self) -> None:
        self.run.span_ended()
