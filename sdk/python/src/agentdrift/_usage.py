from collections.abc import Mapping
from typing import Any, TypedDict


class Usage(TypedDict, total=False):
    """What is known about a model call. Anything left out stays unknown. `input_tokens` includes the cache."""

    model: str | None
    provider: str | None
    input_tokens: int | None
    output_tokens: int | None
    cached_tokens: int | None
    cost_usd: float | None
    finish_reason: str | None
    refused: bool | None
    safety_flagged: bool | None
    schema_valid: bool | None


_AMOUNTS = ("input_tokens", "output_tokens", "cached_tokens", "cost_usd")
_FIELD_TYPES = {
    "model": str,
    "provider": str,
    "finish_reason": str,
    "refused": bool,
    "safety_flagged": bool,
    "schema_valid": bool,
}


def get(value: Any, *path: str) -> Any:
    """Reads a provider's data, whether it is plain JSON or the client's own objects."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else getattr(value, key, None)
    return value


def first(*values: Any) -> Any:
    return next((value for value in values if value is not None), None)


def is_amount(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value <= 1e12


def read_tokens(usage: object) -> dict[str, Any]:
    """From the `usage` of either OpenAI API or of Anthropic's."""
    tokens = first(get(usage, "prompt_tokens"), get(usage, "input_tokens"))
    cache_read = get(usage, "cache_read_input_tokens")
    cache = [count for count in (cache_read, get(usage, "cache_creation_input_tokens")) if is_amount(count)]
    details = first(get(usage, "prompt_tokens_details"), get(usage, "input_tokens_details"))
    return {
        "input_tokens": tokens + sum(cache) if is_amount(tokens) else None,
        "output_tokens": first(get(usage, "completion_tokens"), get(usage, "output_tokens")),
        "cached_tokens": first(get(details, "cached_tokens"), cache_read),
    }


def known(usage: Mapping[str, object]) -> dict[str, Any]:
    """A value of the wrong kind is left out, because the server would refuse the whole run for it."""
    return {
        key: value
        for key, value in usage.items()
        if (is_amount(value) if key in _AMOUNTS else isinstance(value, _FIELD_TYPES.get(key, ())))
    }


def add_usage(total: dict[str, Any], added: Mapping[str, object]) -> None:
    for key, value in known(added).items():
        total[key] = total.get(key, 0) + value if key in _AMOUNTS else value
