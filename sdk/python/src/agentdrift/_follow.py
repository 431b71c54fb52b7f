import contextlib
import functools
import inspect
from collections.abc import Awaitable, Callable, Generator
from typing import Any

from ._context import StepScope
from ._records import Step
from ._streams import StreamObserver, async_relay, follow_stream, relay

Function = Callable[..., Any]
Arguments = tuple[Any, ...]
Keywords = dict[str, Any]


def _follow_raw_response(step: Step, raw: Any) -> None:
    """From a client's `with_raw_response`. A body that has not been read is left for its caller to parse."""
    if raw.http_response.is_stream_consumed:
        step.succeed(raw.http_response.json())
        return
    parse = raw.parse

    def parse_once(**options: Any) -> Any:
        raw.parse = parse
        return call_inside(step, parse, (), options)

    raw.parse = parse_once


def _settle(step: Step, value: Any) -> Any:
    try:
        if (stream := follow_stream(step, value)) is not None:
            return stream
        if hasattr(type(value), "parse") and hasattr(value, "http_response"):
            _follow_raw_response(step, value)
        else:
            step.succeed(value)
    except Exception:
        # Inspecting a proxy object can raise. The agent must still get its value.
        step.end()
    return value


async def _await_inside(step: Step, pending: Awaitable[Any]) -> Any:
    try:
        with StepScope(step):
            value = await pending
    except BaseException as error:
        step.fail(error)
        raise
    return _settle(step, value)


def call_inside(step: Step | None, function: Function, args: Arguments, kwargs: Keywords) -> Any:
    """Calls the function inside the step, which ends with the result: at once, or after a coroutine or a stream."""
    if step is None:
        return function(*args, **kwargs)
    try:
        with StepScope(step):
            result = function(*args, **kwargs)
    except BaseException as error:
        step.fail(error)
        raise
    return _await_inside(step, result) if inspect.iscoroutine(result) else _settle(step, result)


def record_calls(function: Function, start: Callable[[Arguments, Keywords], Step | None]) -> Function:
    """The wrapper is the same kind of function, because frameworks look at that to decide how to call it."""

    def called(*args: Any, **kwargs: Any) -> Any:
        return call_inside(start(args, kwargs), function, args, kwargs)

    async def awaited(*args: Any, **kwargs: Any) -> Any:
        return await called(*args, **kwargs)

    def iterated(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        inner, step = function(*args, **kwargs), start(args, kwargs)
        return (yield from relay(StreamObserver(step), inner) if step else inner)

    async def begin(*args: Any, **kwargs: Any) -> tuple[StreamObserver | None, Any]:
        inner, step = function(*args, **kwargs), start(args, kwargs)
        return StreamObserver(step) if step else None, inner

    return same_kind(function, called, awaited, iterated, async_relay(begin))


def same_kind(
    function: Function, plain: Function, coroutine: Function, generator: Function, stream: Function
) -> Function:
    wrapper = plain
    if inspect.iscoroutinefunction(function):
        wrapper = coroutine
    elif inspect.isgeneratorfunction(function):
        wrapper = generator
    elif inspect.isasyncgenfunction(function):
        wrapper = stream
    return functools.wraps(function)(wrapper)


def argument_namer(function: Function) -> Callable[[Arguments, Keywords], Keywords]:
    """Gives a call's arguments by name, without `self` or `cls`."""
    names: list[str] = []
    with contextlib.suppress(TypeError, ValueError):
        parameters = inspect.signature(function).parameters.values()
        names = [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]
    skipped = int(names[:1] in (["self"], ["cls"]))

    def named(args: Arguments, kwargs: Keywords) -> Keywords:
        others = {"args": args[len(names) :]} if len(args) > len(names) else {}
        return {**dict(zip(names[skipped:], args[skipped:], strict=False)), **others, **kwargs}

    return named


def input_of(arguments: Keywords) -> object:
    return arguments if len(arguments) > 1 else next(iter(arguments.values()), None)
