"""A JSON Schema of platform.yml as people type it. Pydantic's own would describe the values after parsing."""

import json
import re
from typing import Any

from dmsctl.model.kind import SCALAR
from dmsctl.model.schema import Platform
from dmsctl.model.sections.section import Section
from dmsctl.reference.keys import Key, Shape, keys_of

Schema = dict[str, Any]


def json_schema() -> str:
    definitions: dict[str, Schema] = {}
    schema = {
        "$schema": "http://json-schema.org/draft-07/schema#",  # the newest that all editors read
        "$comment": "Generated from dmsctl's model. dmsctl validate checks more than this does.",
        "title": "platform.yml",
        **_section(Platform, definitions),
        "definitions": definitions,
    }
    return json.dumps(schema, indent=2) + "\n"


def _section(section: type[Section], definitions: dict[str, Schema]) -> Schema:
    keys = keys_of(section)
    required = [key.name for key in keys if key.field.is_required()]
    return {
        "type": ["object", "null"],
        "properties": {key.name: _description(key) | _value(key.shape, definitions) for key in keys},
        **({"required": required} if required else {}),
        "additionalProperties": False,
    }


def _description(key: Key) -> Schema:
    if key.default is not None:
        return {"description": _without_links(key.meaning), "default": key.default}
    default = key.default_in_words and f" Default: {key.default_in_words}."
    return {"description": _without_links(key.meaning + default)}


def _without_links(markdown: str) -> str:
    return re.sub(r"\[([^]]+)\]\([^)]+\)", r"\1", markdown)


def _value(shape: Shape, definitions: dict[str, Schema]) -> Schema:
    if shape.kind:
        return _or_null(dict(shape.kind.typed)) if shape.optional else dict(shape.kind.typed)
    if section := shape.section:
        definitions[section.__name__] = _section(section, definitions)
        return {"$ref": f"#/definitions/{section.__name__}"}
    entry = _value(shape.entries, definitions)
    if shape.is_list:
        return {"anyOf": [{"type": ["array", "null"], "items": entry}, entry]}
    names = shape.names.kind.typed if shape.names.kind else {"type": SCALAR}
    if "enum" in names:  # so that they are offered
        keys = {"properties": dict.fromkeys(names["enum"], entry), "additionalProperties": False}
    else:
        keys = {"propertyNames": names, "additionalProperties": entry}
    return {"type": ["object", "null"], **keys}


def _or_null(schema: Schema) -> Schema:
    if "enum" in schema:
        return {"anyOf": [schema, {"type": "null"}]}
    types = schema["type"]
    return schema | {"type": [*([types] if isinstance(types, str) else types), "null"]}
