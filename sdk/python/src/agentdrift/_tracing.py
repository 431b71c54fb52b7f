from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, cast, get_args, overload

from ._context import StepScope, context, current_step, start_model_call, start_run, start_span
from ._follow import Arguments, Function, Keywords, argument_namer, input_of, record_calls
from ._guard import tool_names, wrap_inside
from ._records import Id, SpanRecord, SpanType, Status, Step
from ._settings import Version
from ._usage import Usage

if TYPE_CHECKING:
    from typing_extensions import Unpack

F = TypeVar("F", bound=Function)
Metadata = Mapping[str, object]
Versions = Mapping[str, Version]


class _Handle(Protocol):
    def set_input(self, value: object) -> None: ...
    def set_output(self, value: object) -> None: ...
    def set_status(self, status: Status) -> None: ...
    def set_metadata(self, metadata: Metadata | None = None, /, **more: object) -> None: ...


class Run(_Handle, Protocol):
    @property
    def id(self) -> str | None:
        """None when telemetry is off."""

    def set_ids(self, *, conversation_id: Id = None, user_id: Id = None) -> None: ...
    def score(self, value: float) -> None: ...


class Span(_Handle, Protocol):
    def record_usage(self, response: object = None, /, **usage: Unpack[Usage]) -> None: ...


class _Unrecorded:
    id = None

    def _ignore(self, *args: object, **kwargs: object) -> None:
        pass

    set_input = set_output = set_status = set_metadata = set_ids = score = record_usage = _ignore


def _check_type(type: SpanType) -> SpanType:
    if type not in get_args(SpanType):
        raise TypeError(f'Unknown span type "{type}". The types are {", ".join(get_args(SpanType))}.')
    return type


def _name_of(function: Function) -> str:
    return getattr(function, "__name__", type(function).__name__)


def _record(function: Function, start: Callable[[], Step | None]) -> Function:
    named = argument_namer(function)

    def start_with_input(args: Arguments, kwargs: Keywords) -> Step | None:
        if step := start():
            step.set_input(input_of(named(args, kwargs)))
        return step

    return record_calls(function, start_with_input)


def _decorator(given: Any, decorate: Callable[[Function, str], Function]) -> Any:
    """Allows both `@decorator` and `@decorator(name, ...)`."""
    if callable(given):
        return decorate(given, _name_of(given))
    return lambda function: decorate(function, given or _name_of(function))


@overload
def observe(function: F, /) -> F: ...
@overload
def observe(
    agent: str | None = None,
    *,
    conversation_id: Id = None,
    user_id: Id = None,
    metadata: Metadata | None = None,
    versions: Versions | None = None,
    **more_versions: Version,
) -> Callable[[F], F]: ...
def observe(
    agent: Any = None,
    *,
    conversation_id: Id = None,
    user_id: Id = None,
    metadata: Metadata | None = None,
    versions: Versions | None = None,
    **more_versions: Version,
) -> Any:
    """Makes each call of the function one run of an agent. Other keywords are versions, such as `prompt_version`."""

    def start(name: str) -> Step | None:
        if record := start_run(name, None, {**(versions or {}), **more_versions}):
            record.set_ids(conversation_id=conversation_id, user_id=user_id)
            record.set_metadata(metadata)
        return record

    return _decorator(agent, lambda function, name: _record(function, lambda: start(name)))


@overload
def tool(function: F, /) -> F: ...
@overload
def tool(name: str | None = None, *, type: SpanType = "tool") -> Callable[[F], F]: ...
def tool(name: Any = None, *, type: SpanType = "tool") -> Any:
    """Makes each call of the function a span of the current run."""
    _check_type(type)

    def decorate(function: Function, tool_name: str) -> Function:
        # A blocked tool never ran and must get no span, so the guard goes outside, whichever decorator was applied
        # first.
        if inspect.isfunction(function) and function in wrap_inside:
            return wrap_inside[function](lambda inner: decorate(inner, tool_name))
        wrapper = _record(function, lambda: start_span(type, tool_name))
        tool_names[wrapper] = tool_name
        return wrapper

    return _decorator(name, decorate)


@overload
def llm(function: F, /) -> F: ...
@overload
def llm(
    name: str | None = None, *, model: str | None = None, provider: str | None = None, agent: str | None = None
) -> Callable[[F], F]: ...
def llm(name: Any = None, *, model: str | None = None, provider: str | None = None, agent: str | None = None) -> Any:
    """Makes each call of the function a model call. Usage is read from OpenAI's and Anthropic's responses and streams.

    `agent` is the agent for calls made outside any run.
    """
    return _decorator(
        name, lambda function, call: _record(function, lambda: start_model_call(call, model, provider, agent))
    )


def _inside(step: Step | None, input: object, metadata: Metadata | None) -> Iterator[Any]:
    if step is None:
        yield _Unrecorded()
        return
    step.set_input(input)
    step.set_metadata(metadata)
    try:
        with StepScope(step):
            yield step
    except BaseException as error:
        step.fail(error)
        raise
    step.end()


@contextmanager
def run(
    agent: str,
    *,
    run_id: str | None = None,
    conversation_id: Id = None,
    user_id: Id = None,
    input: object = None,
    metadata: Metadata | None = None,
    versions: Versions | None = None,
    **more_versions: Version,
) -> Iterator[Run]:
    """Records the block as one run of an agent. A `run_id` that is sent again counts once."""
    if record := start_run(agent, run_id, {**(versions or {}), **more_versions}):
        record.set_ids(conversation_id=conversation_id, user_id=user_id)
    yield from _inside(record, input, metadata)


@contextmanager
def span(type: SpanType, name: str, *, input: object = None, metadata: Metadata | None = None) -> Iterator[Span]:
    """Records the block as a span of the current run."""
    yield from _inside(start_span(_check_type(type), name), input, metadata)


def in_current_run(function: F) -> F:
    """For work that is handed to another thread, which would otherwise be in no run."""
    step = context.get()

    @functools.wraps(function)
    def bound(*args: Any, **kwargs: Any) -> Any:
        with StepScope(step):
            return function(*args, **kwargs)

    return cast(F, bound)


def record_usage(response: object = None, /, **usage: Unpack[Usage]) -> None:
    """Adds usage, or that of a provider's response, to the current span. Outside any span, it records a model call."""
    if isinstance(step := current_step(), SpanRecord):
        step.record_usage(response, **usage)
    else:
        with span("llm", "llm") as call:
            call.record_usage(response, **usage)


def score(value: float) -> None:
    """Sets the current run's evaluation score. Higher is better."""
    if step := current_step():
        step.run.score(value)


def set_metadata(metadata: Metadata | None = None, /, **more: object) -> None:
    """Adds to the current run's metadata."""
    if step := current_step():
        step.run.set_metadata(metadata, **more)


def set_ids(*, conversation_id: Id = None, user_id: Id = None) -> None:
    """Sets the current run's conversation, its user, or both."""
    if step := current_step():
        step.run.set_ids(conversation_id=conversation_id, user_id=user_id)


def current_run_id() -> str | None:
    step = current_step()
    return step.run.id if step else None
