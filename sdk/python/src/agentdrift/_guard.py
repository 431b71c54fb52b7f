import inspect
import weakref
from collections.abc import Callable, Generator
from typing import Any, TypeVar, overload

from ._client import settings
from ._context import start_span
from ._follow import Function, Keywords, argument_namer, input_of, same_kind
from ._policy import ApprovalHandler, ApprovalRequest, GuardrailBlocked, Policy, PolicySource, Rule, to_policy
from ._streams import async_relay

F = TypeVar("F", bound=Function)

_NO_POLICY = Rule("block", "no policy is configured")

# The names that `tool` gave to functions.
tool_names: weakref.WeakKeyDictionary[Function, str] = weakref.WeakKeyDictionary()
# For each guarded function, a way to insert a wrapper between the guard and the function.
wrap_inside: weakref.WeakKeyDictionary[Function, Callable[[Function], Function]] = weakref.WeakKeyDictionary()


class _Decision:
    """One policy check, as a context manager. On exit it records the span, and raises unless the tool may run."""

    def __init__(self, tool: str, arguments: Keywords, policy: Policy | None, handler: ApprovalHandler | None) -> None:
        policy = policy or settings().policy
        self._rule = policy.rule_for(tool) if policy else _NO_POLICY
        self._request = ApprovalRequest(tool, arguments, self._rule.reason)
        self._handler = handler or settings().approval_handler
        self.answer: Any = None

    def __enter__(self) -> "_Decision":
        self._span = start_span("guardrail", self._request.tool)
        if self._span:
            self._span.set_metadata(action=self._rule.action, reason=self._rule.reason)
            if self._rule.action != "allow":
                self._span.set_input(input_of(self._request.arguments))
        return self

    def ask(self) -> None:
        if self._rule.action == "approval" and self._handler:
            self.answer = self._handler(self._request)

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        block_reason = self._block_reason(error)
        blocked = GuardrailBlocked(self._request.tool, block_reason) if block_reason else None
        if self._span and blocked:
            self._span.fail(blocked)
        elif self._span:
            self._span.end()
        is_interrupt = error is not None and not isinstance(error, Exception)
        if blocked and not is_interrupt:
            raise blocked from error

    def _block_reason(self, error: BaseException | None) -> str | None:
        if self._rule.action == "block":
            return self._rule.reason or "the policy blocks it"
        if error is not None:
            return "the approval handler failed"
        if self._rule.action == "allow" or self.answer is True:
            return None
        if self._handler is None:
            return "it needs approval, and no approval handler is configured"
        if inspect.iscoroutine(self.answer):
            self.answer.close()
            return "a synchronous tool cannot wait for an async approval handler"
        return "approval was refused"


def _guarded(function: Function, name: str | None, policy: Policy | None, handler: ApprovalHandler | None) -> Function:
    tool = name or (inspect.isfunction(function) and tool_names.get(function)) or getattr(function, "__name__", "")
    if tool in ("", "<lambda>"):
        raise TypeError('guard needs the name that the policy knows the tool by: @guard(name="send_email").')
    named = argument_namer(function)

    def called(*args: Any, **kwargs: Any) -> Any:
        with _Decision(tool, named(args, kwargs), policy, handler) as decision:
            decision.ask()
        return function(*args, **kwargs)

    async def begin(*args: Any, **kwargs: Any) -> tuple[None, Any]:
        with _Decision(tool, named(args, kwargs), policy, handler) as decision:
            decision.ask()
            if inspect.isawaitable(decision.answer):
                decision.answer = await decision.answer
        return None, function(*args, **kwargs)

    async def awaited(*args: Any, **kwargs: Any) -> Any:
        _, pending = await begin(*args, **kwargs)
        return await pending

    def iterated(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        return (yield from called(*args, **kwargs))

    wrapper = same_kind(function, called, awaited, iterated, async_relay(begin))
    wrap_inside[wrapper] = lambda wrap: _guarded(wrap(function), name, policy, handler)
    return wrapper


@overload
def guard(function: F, /) -> F: ...
@overload
def guard(
    name: str | None = None, *, policy: PolicySource | None = None, approval_handler: ApprovalHandler | None = None
) -> Callable[[F], F]: ...
def guard(
    name: Any = None, *, policy: PolicySource | None = None, approval_handler: ApprovalHandler | None = None
) -> Any:
    """Checks the policy before each call, and raises `GuardrailBlocked` in place of running the tool.

    It holds with telemetry off. `name` defaults to the one given to `tool`, else the function's.
    """
    own = to_policy(policy)
    if callable(name):
        return _guarded(name, None, own, approval_handler)
    return lambda function: _guarded(function, name, own, approval_handler)
