import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypedDict

from ._encode import Mask
from ._exporter import Exporter
from ._policy import ApprovalHandler, Policy, PolicySource, to_policy

Version = str | int | float | None

_VERSION_FIELDS = (
    "model",
    "agent_version",
    "prompt_version",
    "tool_version",
    "retriever_version",
    "git_commit",
    "environment",
)


class Options(TypedDict, total=False):
    """None puts an option back to its default."""

    endpoint: str | None
    api_key: str | None
    enabled: bool | None
    agent: str | None
    versions: Mapping[str, Version] | None
    capture_io: bool | None
    max_io_chars: int | None
    mask: Mask | None
    replay_sample_rate: float | None
    policy: PolicySource | None
    approval_handler: ApprovalHandler | None
    exporter: Exporter | None
    max_queue_bytes: int | None
    clock: Callable[[], float] | None


@dataclass(frozen=True)
class Settings:
    endpoint: str
    api_key: str | None
    enabled: bool
    agent: str
    versions: dict[str, str]
    policy: Policy | None
    capture_io: bool = True
    max_io_chars: int = 2000
    mask: Mask | None = None
    replay_sample_rate: float = 0.1
    approval_handler: ApprovalHandler | None = None
    exporter: Exporter | None = None
    max_queue_bytes: int = 64 * 1024 * 1024
    clock: Callable[[], float] | None = None


_Check = tuple[str, Callable[[Any], bool]]
_STRING: _Check = ("a string", lambda value: isinstance(value, str))
_BOOLEAN: _Check = ("a boolean", lambda value: isinstance(value, bool))
_POSITIVE: _Check = ("a positive integer", lambda value: isinstance(value, int) and value > 0)
_FUNCTION: _Check = ("a function", callable)
_CHECKS: dict[str, _Check] = {
    "endpoint": _STRING,
    "api_key": _STRING,
    "enabled": _BOOLEAN,
    "agent": _STRING,
    "versions": ("a mapping", lambda value: isinstance(value, Mapping)),
    "capture_io": _BOOLEAN,
    "max_io_chars": _POSITIVE,
    "mask": _FUNCTION,
    "replay_sample_rate": ("a number from 0 to 1", lambda value: isinstance(value, int | float) and 0 <= value <= 1),
    "policy": ("a policy or a path", lambda value: isinstance(value, Policy | Mapping | str | os.PathLike)),
    "approval_handler": _FUNCTION,
    "exporter": ("an object with an export method", lambda value: hasattr(value, "export")),
    "max_queue_bytes": _POSITIVE,
    "clock": _FUNCTION,
}


def _check(options: Mapping[str, Any]) -> None:
    """Rejects unknown options: a misspelt `capture_io` would otherwise send text without anyone noticing."""
    for name, value in options.items():
        if name not in _CHECKS:
            raise TypeError(f'Unknown option "{name}". The options are {", ".join(_CHECKS)}.')
        expected, test = _CHECKS[name]
        if value is not None and not test(value):
            raise TypeError(f'The option "{name}" must be {expected}.')


def _env(name: str) -> str | None:
    return os.environ.get(f"AGENTDRIFT_{name.upper()}", "").strip() or None


def merge_versions(base: dict[str, str], added: Mapping[str, Version]) -> dict[str, str]:
    return {**base, **{str(field): str(value) for field, value in added.items() if value not in (None, "")}}


def resolve_settings(options: Mapping[str, Any]) -> Settings:
    _check(options)
    given = {name: value for name, value in options.items() if value not in (None, "")}
    deployed = merge_versions({}, {field: _env(field) for field in _VERSION_FIELDS})
    from_environment = {
        "endpoint": _env("endpoint") or "http://localhost:8000",
        "api_key": _env("api_key"),
        "enabled": (_env("disabled") or "").lower() not in ("1", "true", "yes", "on"),
        "agent": _env("agent") or "default",
    }
    given["versions"] = merge_versions(deployed, given.get("versions", {}))
    given["policy"] = to_policy(options.get("policy"))
    return Settings(**{**from_environment, **given})
