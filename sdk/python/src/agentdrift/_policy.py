import json
import os
import unicodedata
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, cast

Action = Literal["allow", "block", "approval"]


class GuardrailBlocked(Exception):
    """A guard kept a tool from running."""

    def __init__(self, tool: str, reason: str) -> None:
        super().__init__(tool, reason)
        self.tool = tool
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.tool} was blocked: {self.reason}"


@dataclass(frozen=True)
class Rule:
    action: Action
    reason: str | None = None


@dataclass(frozen=True)
class ApprovalRequest:
    tool: str
    arguments: dict[str, Any]
    reason: str | None


ApprovalHandler = Callable[[ApprovalRequest], bool | Awaitable[bool]]


def _mapping(value: object, where: str, allowed: tuple[str, ...] = ()) -> Mapping[Any, Any]:
    if not isinstance(value, Mapping):
        raise ValueError(f"{where} must be a mapping")
    for key in value:
        if allowed and key not in allowed:
            raise ValueError(f'{where} has the unknown key "{key}"; expected {" or ".join(allowed)}')
    return value


def _read_rule(value: object, where: str) -> Rule:
    given = vars(value) if isinstance(value, Rule) else value if isinstance(value, Mapping) else {"action": value}
    action, reason = _mapping(given, where, ("action", "reason")).get("action"), given.get("reason")
    if not isinstance(action, str) or action.strip().lower() not in ("allow", "block", "approval"):
        raise ValueError(f"{where} must be allow, block or approval, not {action!r}")
    if reason is not None and not isinstance(reason, str):
        raise ValueError(f"{where}.reason must be text")
    return Rule(cast(Action, action.strip().lower()), reason)


def _refuse_repeats(keys: Iterable[object]) -> None:
    seen = set()
    for key in keys:
        if key in seen:
            raise ValueError(f'"{key}" is listed twice; keys must be unique')
        seen.add(key)


def _unique_members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    _refuse_repeats(key for key, _ in pairs)
    return dict(pairs)


def _parse_yaml(text: str) -> Any:
    try:
        import yaml
    except ImportError as error:
        raise ValueError("a YAML policy needs PyYAML (pip install PyYAML); JSON needs nothing") from error

    class Loader(yaml.SafeLoader):
        def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
            """PyYAML would keep the last of two rules for a tool, and read a tool called `off` as False."""
            _refuse_repeats(key.value for key, _ in node.value)
            self.flatten_mapping(node)
            return {key.value: self.construct_object(value, deep=True) for key, value in node.value}

    return yaml.load(text, Loader)


def _tool_name(name: object) -> str:
    return unicodedata.normalize("NFC", str(name).strip())


class Policy:
    """Which tools may run. A mistake in the rules is an error here, never a tool that is let through."""

    def __init__(self, rules: Mapping[str, Any]) -> None:
        tools = _mapping(rules, "the policy", ("default", "tools")).get("tools")
        listed = _mapping({} if tools is None else tools, "tools")
        self._fallback = _read_rule(rules.get("default", "allow"), "default")
        self._rules = {_tool_name(tool): _read_rule(rule, f"tools.{tool}") for tool, rule in listed.items()}

    @classmethod
    def from_file(cls, path: str | os.PathLike[str]) -> "Policy":
        """Reads YAML if the name ends in `.yaml` or `.yml`, and otherwise JSON."""
        try:
            text = Path(path).read_text("utf-8-sig")
            is_yaml = Path(path).suffix.lower() in (".yaml", ".yml")
            return cls(_parse_yaml(text) if is_yaml else json.loads(text, object_pairs_hook=_unique_members))
        except Exception as error:
            raise ValueError(f"Cannot use the policy in {path}: {error}") from error

    def rule_for(self, tool: str) -> Rule:
        return self._rules.get(_tool_name(tool), self._fallback)


PolicySource = Policy | Mapping[str, Any] | str | os.PathLike[str]


def to_policy(source: PolicySource | None) -> Policy | None:
    if source is None or isinstance(source, Policy):
        return source
    return Policy.from_file(source) if isinstance(source, str | os.PathLike) else Policy(source)
