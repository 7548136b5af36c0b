"""A kind of value: how its text is parsed, and what the manual and editors are told about it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import GetCoreSchemaHandler
from pydantic_core import CoreSchema, core_schema

SCALAR = ["string", "number", "boolean"]
"""To an editor, `2.10` is a number and `true` a boolean. To us, both are text."""


@dataclass(frozen=True, eq=False)
class Kind:
    """It goes in `Annotated`, where it does what a BeforeValidator does."""

    name: str
    parse: Callable[[Any], Any]
    typed: Mapping[str, Any]
    """The JSON Schema of what may be typed. It must accept all that `parse` does."""
    spell: Callable[[Any], Any] = lambda value: value
    """From a parsed value back to what would be typed."""

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.no_info_before_validator_function(self.parse, handler(source))


def text_like(pattern: str, advice: str, types: str | list[str] = SCALAR) -> dict[str, Any]:
    """The pattern must mean the same in JavaScript."""
    return {"type": types, "pattern": f"^(?:{pattern})$", "patternErrorMessage": advice}


def in_any_case(*words: str) -> str:
    """JSON Schema's patterns take no flags."""
    return "|".join("".join(f"[{letter.upper()}{letter}]" for letter in word) for word in words)
