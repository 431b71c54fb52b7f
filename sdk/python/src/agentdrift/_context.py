from collections.abc import Mapping
from contextvars import ContextVar

from ._client import settings, start_delivery
from ._llm_span import LlmSpan
from ._records import RunRecord, SpanRecord, SpanType, Step
from ._settings import Version

# Restored with `set`, never `reset`: a generator may be resumed in a different context from the one that it began in.
context: ContextVar[Step | None] = ContextVar("agentdrift", default=None)


def current_step() -> Step | None:
    """The innermost run or span. A task can outlive the run that made it, and is then in none."""
    step = context.get()
    return None if step is None or step.run.closed else step


class StepScope:
    """Makes a step the current one. Entered again, it carries on in whichever span was current when it was left."""

    def __init__(self, step: Step | None) -> None:
        self._inner = step

    def __enter__(self) -> None:
        self._outer = context.get()
        context.set(self._inner)

    def __exit__(self, *_: object) -> None:
        self._inner = context.get()
        context.set(self._outer)


def start_run(agent: str, run_id: str | None, versions: Mapping[str, Version]) -> RunRecord | None:
    """Starts a run. One started inside another run records that run as its parent, and inherits its conversation and
    user ids.
    """
    if not settings().enabled:
        return None
    start_delivery()
    run = RunRecord(settings(), agent, run_id, versions)
    if caller := context.get():
        run.set_sdk_metadata("parent_run_id", caller.run.id)
        run.ids = caller.run.ids.copy()
    return run


def start_span(type: SpanType, name: str) -> SpanRecord | None:
    if type == "llm":
        return start_model_call(name, None, None, None)
    parent = current_step()
    return SpanRecord(parent, type, name) if parent else None


def start_model_call(name: str, model: str | None, provider: str | None, agent: str | None) -> LlmSpan | None:
    """Outside any run, a model call is a run of one span."""
    enclosing = current_step()
    parent = enclosing or start_run(agent or settings().agent, None, {})
    return LlmSpan(parent, name, model, provider, is_whole_run=enclosing is None) if parent else None
