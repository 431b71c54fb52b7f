import json
import math
from typing import Any

from ._usage import first, get

_TYPES = {
    type(None): "null",
    bool: "boolean",
    int: "number",
    float: "number",
    str: "string",
    list: "array",
    dict: "object",
}


def asked_schema(request: object) -> Any:
    """The schema that a request asks its answer to follow; an empty one for any JSON; None for free text."""
    places = (("response_format",), ("text", "format"), ("output_config", "format"), ("output_format",))
    for asked in (get(request, *place) for place in places):
        if get(asked, "type") in ("json_schema", "json_object"):
            return first(get(asked, "json_schema", "schema"), get(asked, "schema"), {})
    return None


def _has_type(value: Any, name: str) -> bool:
    kind = _TYPES[type(value)]
    return kind == "number" and value == int(value) if name == "integer" else kind == name


def _is_one_of(value: Any, allowed: list[Any]) -> bool:
    return any(value == other and isinstance(value, bool) == isinstance(other, bool) for other in allowed)


def _between(number: float, schema: Any, least: str, most: str) -> bool:
    return bool(schema.get(least, -math.inf) <= number <= schema.get(most, math.inf))


def _resolve_reference(reference: str, schema: Any) -> Any:
    for key in reference.split("/")[1:]:
        schema = schema[key.replace("~1", "/").replace("~0", "~")]
    return schema


def _matches(value: Any, schema: Any, root: Any) -> bool:
    if isinstance(schema, bool):
        return schema
    names = schema.get("type") or _TYPES[type(value)]
    fits_any_type = (
        ("$ref" not in schema or _matches(value, _resolve_reference(schema["$ref"], root), root))
        and any(_has_type(value, name) for name in ([names] if isinstance(names, str) else names))
        and _is_one_of(value, [schema.get("const", value)])
        and _is_one_of(value, schema.get("enum", [value]))
        and any(_matches(value, other, root) for other in schema.get("anyOf", [True]))
        and all(_matches(value, other, root) for other in schema.get("allOf", []))
        and sum(_matches(value, other, root) for other in schema.get("oneOf", [True])) == 1
    )
    if not fits_any_type or value is None or isinstance(value, bool):
        return fits_any_type
    if isinstance(value, str):
        return _between(len(value), schema, "minLength", "maxLength")
    if isinstance(value, list):
        items = schema.get("items", True)
        return _between(len(value), schema, "minItems", "maxItems") and all(
            _matches(each, items, root) for each in value
        )
    if isinstance(value, dict):
        properties, others = schema.get("properties", {}), schema.get("additionalProperties", True)
        return all(key in value for key in schema.get("required", [])) and all(
            _matches(member, properties.get(key, others), root) for key, member in value.items()
        )
    inside = schema.get("exclusiveMinimum", -math.inf) < value < schema.get("exclusiveMaximum", math.inf)
    return inside and _between(value, schema, "minimum", "maximum")


def follows_schema(text: str, schema: Any) -> bool | None:
    """Checks structure, types and bounds, but no `pattern` or `format`. None if the schema cannot be followed."""
    try:
        # `int` refuses NaN and Infinity, which are not JSON.
        return _matches(json.loads(text, parse_constant=int), schema, schema)
    except Exception as error:
        return False if isinstance(error, ValueError) else None
