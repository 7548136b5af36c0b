"""From the short form in atlas_files/types.yml to the JSON that Atlas loads."""

from typing import Any


def type_definitions(short: dict[str, Any]) -> dict[str, Any]:
    found = {
        "enumDefs": [_enum(name, values) for name, values in short["enums"].items()],
        "entityDefs": [_entity(heading, attributes) for heading, attributes in short["entities"].items()],
        "relationshipDefs": [_relationship(name, **spec) for name, spec in short["relationships"].items()],
    }
    return {kind: [{**entry, "typeVersion": short["version"]} for entry in entries] for kind, entries in found.items()}


def _enum(name: str, values: str) -> dict[str, Any]:
    return {"name": name, "elementDefs": [{"value": value, "ordinal": n} for n, value in enumerate(values.split())]}


def _entity(heading: str, attributes: dict[str, str]) -> dict[str, Any]:
    name, *parents = heading.removesuffix(")").split("(")
    group = next((source for source in ("hdfs", "ckan") if name.startswith(source)), "atlas")  # in the UI's list
    return {"name": name, "serviceType": group, "superTypes": parents, "attributeDefs": _attributes(attributes)}


def _attributes(attributes: dict[str, str]) -> list[dict[str, Any]]:
    return [_attribute(name, *words.split()) for name, words in attributes.items()]


def _attribute(name: str, kind: str, *traits: str) -> dict[str, Any]:
    return {
        "name": name,
        "typeName": kind,
        "cardinality": "SET" if kind.startswith("array") else "SINGLE",
        "isOptional": "required" not in traits,
        "isUnique": "unique" in traits,
        "isIndexable": "indexed" in traits or "unique" in traits,
        "indexType": "STRING" if "exact" in traits else "DEFAULT",
        "searchWeight": 10 if "searched" in traits else -1,
        "constraints": [{"type": "ownedRef"}] if "owned" in traits else [],
    }


def _relationship(
    name: str, category: str, ends: list[str], tags: str = "NONE", attributes: dict[str, str] | None = None
) -> dict[str, Any]:
    first, second = (_end(*end.split()) for end in ends)
    return {
        "name": name,
        "relationshipCategory": category,
        "propagateTags": tags,
        "endDef1": {**first, "isContainer": category != "ASSOCIATION"},
        "endDef2": second,
        "attributeDefs": _attributes(attributes or {}),
    }


def _end(kind: str, name: str, *traits: str) -> dict[str, Any]:
    cardinality = "SINGLE" if "single" in traits else "SET"
    return {"type": kind, "name": name, "cardinality": cardinality, "isLegacyAttribute": "legacy" in traits}
