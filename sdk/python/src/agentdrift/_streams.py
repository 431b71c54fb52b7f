import inspect
import weakref
from collections.abc import AsyncGenerator, Callable, Generator
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from ._client import wait_for
from ._context import Inside
from ._records import Step


class Reading:
    """Observes a stream as it is read: collects its chunks, and ends the step when the stream ends."""

    def __init__(self, step: Step) -> None:
        self._step = step
        self.inside = Inside(step)
        if not step.run.closed:
            wait_for(step.run)

    def begin(self) -> None:
        if not self._step.ended:
            self._step.run.being_read.add(self._step)

    def add(self, chunk: object) -> None:
        if not self._step.ended:
            self._step.run.idle_minutes = 0
            self._step.add_chunk(chunk)

    def stop(self, why: BaseException | None = None) -> None:
        """`why` is the exception that ended the stream, or None if the reader abandoned it."""
        step, complete = self._step, isinstance(why, StopIteration | StopAsyncIteration)
        if step.ended:
            return
        step.run.being_read.discard(step)
        step.finish_stream(complete)
        if why is None or isinstance(why, GeneratorExit):
            step.note("aborted", True)
        if why is None or complete:
            step.end()
        else:
            step.fail(why)

    def __del__(self) -> None:
        self.stop()


def _inside(reading: Reading | None) -> AbstractContextManager[None]:
    if reading is None:
        return nullcontext()
    reading.begin()
    return reading.inside


def relay(reading: Reading, inner: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
    """Like `yield from`, with the generator's body inside its own step rather than its reader's."""
    resume: Callable[[Any], Any] = inner.send
    sent: Any = None
    while True:
        try:
            with _inside(reading):
                chunk = resume(sent)
        except BaseException as error:
            reading.stop(error)
            if isinstance(error, StopIteration):
                return error.value
            raise
        reading.add(chunk)
        try:
            resume, sent = inner.send, (yield chunk)
        except BaseException as error:
            resume, sent = inner.throw, error


def async_relay(
    begin: Callable[..., Any],
) -> Callable[..., AsyncGenerator[Any, Any]]:
    """Returns an async generator function that relays the generator which `begin` gives, through its observer if any.
    """

    async def relayed(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        reading, inner = await begin(*args, **kwargs)
        resume, sent = inner.asend, None
        while True:
            try:
                with _inside(reading):
                    chunk = await resume(sent)
            except BaseException as error:
                if reading:
                    reading.stop(error)
                if isinstance(error, StopAsyncIteration):
                    return
                raise
            if reading:
                reading.add(chunk)
            try:
                resume, sent = inner.asend, (yield chunk)
            except BaseException as error:
                resume, sent = inner.athrow, error

    return relayed


class _Watched:
    """Takes the place of the iterator inside a provider's stream."""

    def __init__(self, reading: Reading, inner: Any) -> None:
        self._reading = reading
        self._inner = inner

    def __iter__(self) -> "_Watched":
        return _Loop(self._reading, self._inner)

    def __aiter__(self) -> "_Watched":
        return iter(self)

    def __next__(self) -> Any:
        self._reading.begin()
        try:
            chunk = next(self._inner)
        except BaseException as error:
            self._reading.stop(error)
            raise
        self._reading.add(chunk)
        return chunk

    async def __anext__(self) -> Any:
        self._reading.begin()
        try:
            chunk = await anext(self._inner)
        except BaseException as error:
            self._reading.stop(error)
            raise
        self._reading.add(chunk)
        return chunk


class _Loop(_Watched):
    """The iterator of one `for` loop. Its deletion is the only sign that the loop ended with `break`."""

    def __del__(self) -> None:
        self._reading.stop()


def _watch_provider_stream(reading: Reading, stream: Any) -> None:
    stream._iterator = _Watched(reading, stream._iterator)
    # A cycle would keep a dropped stream's connection open until the next collection.
    close, reference, response = type(stream).close, weakref.ref(stream), stream.response
    close_dropped = response.aclose if inspect.iscoroutinefunction(close) else response.close

    def stop_and_close() -> Any:
        reading.stop()
        return close(reference()) if reference() else close_dropped()

    stream.close = stop_and_close


def follow_stream(step: Step, value: Any) -> Any:
    """If the value is a stream, gives the stream to hand to the caller; the step then ends when that does."""
    if inspect.isgenerator(value):
        return relay(Reading(step), value)
    if inspect.isasyncgen(value):
        reading = Reading(step)

        async def begin() -> tuple[Reading, Any]:
            return reading, value

        return async_relay(begin)()
    if hasattr(type(value), "__stream__") and hasattr(value, "_iterator"):
        _watch_provider_stream(Reading(step), value)
        return value
    return None
