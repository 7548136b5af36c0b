"""The operator's own files that the `ckan` section names: metadata schemas and extensions."""

import json
from dataclasses import dataclass
from pathlib import Path

import yaml
lazy from packaging.requirements import InvalidRequirement, Requirement

from dmsctl.model.document import parse_document, read_bounded
from dmsctl.model.problems import InvalidFile, Refused

_KINDS = ("dataset", "group", "organization")


@dataclass(frozen=True)
class MetadataSchema:
    kind: str
    type: str
    json: str


def read_schema(folder: Path, name: str) -> MetadataSchema:
    try:
        content = read_bounded(folder / name)
        schema = json.loads(content) if name.endswith(".json") else _typed_yaml(folder / name, content)
    except OSError as error:
        advice = "Give a path from the folder of platform.yml."
        raise Refused(f"names {name}, which cannot be read: {error.strerror}", advice) from None
    except (ValueError, RecursionError, InvalidFile, yaml.YAMLError) as error:
        raise Refused(f"names {name}, which is not valid: {' '.join(str(error).split())}", "Correct it.") from None
    for kind in _KINDS:
        if isinstance(schema, dict) and isinstance(schema.get(f"{kind}_type"), str):
            return MetadataSchema(kind, schema[f"{kind}_type"], json.dumps(schema, indent=2, default=str))
    raise Refused(
        f"names {name}, which is not a scheming schema",
        "It needs dataset_type, group_type or organization_type.",
    )


def _typed_yaml(file: Path, content: bytes) -> object:
    parse_document(file, content)  # for its limits
    return yaml.safe_load(content)


def read_extension(folder: Path, text: str) -> Path | str:
    """Return an extension's source folder or file, or its requirement if it comes from a registry."""
    if text.startswith((".", "/")):
        source = folder / text
        if not (source.is_file() or (source / "pyproject.toml").exists() or (source / "setup.py").exists()):
            advice = "Give a wheel, or a folder with pyproject.toml or setup.py, from the folder of platform.yml."
            raise Refused(f"names {text}, where there is no Python package", advice)
        return source
    try:
        return str(Requirement(text))
    except InvalidRequirement:
        advice = "Write ckanext-name==1.0, ckanext-name @ git+https://host/repository@tag, or ./folder."
        raise Refused(f"has {text!r}, which is not a Python requirement", advice) from None
