import dataclasses
import datetime
import decimal
import enum
import inspect
import math
import numbers
import pathlib
import re
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Set
from typing import Any

from ._log import warn_once

Mask = Callable[[str, str | None], str]

MASK_FAILED = "[mask failed]"
_CUT_MARK = "…[cut]"
# The server refuses a trace that nests more than 64 deep.
_MAX_DEPTH = 48
_CREDENTIAL = re.compile(r"(?i)^((proxy-)?authorization(_token)?|(set-)?cookies?|(x-)?api[-_]?key|password)$")
_LIKELY_CREDENTIAL = re.compile(r"(?i)(key|token|secret|password|authorization|cookies?|connection_?string)$")


def count_chars(text: str) -> int:
    """In UTF-16 units, as the server counts."""
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "surrogatepass")) // 2


def mask_text(mask: Mask | None, text: str, key: str | None) -> str:
    if mask is None:
        return text
    try:
        masked: object = mask(text, key)
    except Exception:
        masked = None
    if isinstance(masked, str):
        return masked
    warn_once("mask", "mask raised or did not return a string, so the text was left out.")
    return MASK_FAILED


def _head(text: str, chars: int) -> str:
    return text[:chars].encode("utf-16-le", "surrogatepass")[: 2 * chars].decode("utf-16-le", "ignore")


def _is_from_provider(value: object) -> bool:
    return type(value).__module__.partition(".")[0] in ("openai", "anthropic")


def _is_omitted(value: object) -> bool:
    return type(value).__name__ in ("Omit", "NotGiven") and _is_from_provider(value)


class Encoder:
    """Copies any value as plain JSON data of about `room` characters, keeping its shape.

    It stops reading when the room is used up, so a huge value costs no more than a small one, and it never raises.
    """

    def __init__(self, room: int, mask: Mask | None) -> None:
        # Something was left out, or only described.
        self.cut = False
        self._room = room
        self._mask = mask
        self._ancestors: list[int] = []
        # A client or a connection that is passed as an argument carries credentials that nobody meant to record.
        self._inside_instance = False

    def write(self, value: object, key: str | None = None) -> Any:
        try:
            if isinstance(value, str):
                secret = key and (_LIKELY_CREDENTIAL if self._inside_instance else _CREDENTIAL).search(key)
                return self._text("[redacted]" if secret else mask_text(self._mask, value, key))
            if value is None or isinstance(value, bool):
                self._room -= 6 if value is False else 5
                return value
            if isinstance(value, int | float):
                return self._number(value, key)
            return self._nested(value, key)
        except Exception:
            return self._note("[unreadable]")

    def _number(self, value: float, key: str | None) -> Any:
        if isinstance(value, float):
            if not math.isfinite(value):
                return self.write(None)
        elif abs(value) > 2**53:
            return self.write(str(value), key)
        digits = str(value)
        masked = mask_text(self._mask, digits, key)
        if masked != digits:
            return self._text(masked)
        self._room -= len(digits) + 1
        return value

    def _note(self, note: str) -> str:
        self._room -= len(note) + 3
        return note

    def _text(self, text: str) -> str:
        room = max(0, self._room)
        chars = count_chars(text[: room + 1])
        self._room -= chars + 3
        if chars <= room:
            return text
        self.cut = True
        return _head(text, room) + _CUT_MARK

    def _nested(self, value: object, key: str | None) -> Any:
        if id(value) in self._ancestors:
            return self._note("[circular]")
        if len(self._ancestors) >= _MAX_DEPTH:
            self.cut = True
            return self._note(_CUT_MARK)
        inside_instance = self._inside_instance
        self._ancestors.append(id(value))
        self._room -= 2
        try:
            if isinstance(value, Mapping):
                return self._members(value.items())
            if isinstance(value, list | tuple | Set | deque):
                return self._items(value, key)
            return self._instance(value, key)
        finally:
            self._ancestors.pop()
            self._inside_instance = inside_instance

    def _instance(self, value: Any, key: str | None) -> Any:
        if isinstance(value, bytes | bytearray | memoryview):
            return self._note(f"[{len(value)} bytes]")
        if isinstance(value, BaseException):
            return self.write(f"{type(value).__name__}: {value}", key)
        if isinstance(value, datetime.date | datetime.time):
            return self.write(value.isoformat(), key)
        if isinstance(value, uuid.UUID | decimal.Decimal | pathlib.PurePath | datetime.timedelta):
            return self.write(str(value), key)
        if isinstance(value, enum.Enum):
            return self.write(value.value, key)
        if isinstance(value, numbers.Real):
            return self.write(int(value) if isinstance(value, numbers.Integral) else float(value), key)
        if _is_from_provider(value) and hasattr(value, "model_dump"):
            # Serialised as the provider's client would, for an earlier answer that is part of the next request.
            unsent = getattr(value, "__api_exclude__", None)
            return self.write(value.model_dump(exclude=unsent, exclude_unset=True, by_alias=True, warnings=False), key)
        self.cut = self._inside_instance = True
        if inspect.isclass(value) or inspect.ismodule(value):
            return self._note(f"[{value.__name__}]")
        if dataclasses.is_dataclass(value):
            return self._members((field.name, getattr(value, field.name)) for field in dataclasses.fields(value))
        return self._members(getattr(value, "__dict__", {}).items()) or self._note(f"[{type(value).__name__}]")

    def _items(self, values: Iterable[object], key: str | None) -> list[Any]:
        items: list[Any] = []
        for item in values:
            if self._room <= 0:
                self.cut = True
                return [*items, _CUT_MARK]
            items.append(self.write(item, key))
        return items

    def _members(self, pairs: Iterable[tuple[object, object]]) -> dict[str, Any]:
        members: dict[str, Any] = {}
        for key, value in pairs:
            name = str(key)
            if _is_omitted(value) or (self._inside_instance and name.startswith("_")):
                continue
            if self._room < len(name):
                self.cut = True
                return {**members, "…": "[cut]"}
            self._room -= len(name) + 3
            members[mask_text(self._mask, name, None)] = self.write(value, name)
        return members
