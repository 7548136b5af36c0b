"""Each entity names one audience, and only that audience and the admins learn of it."""

from __future__ import annotations

EVERYBODY = "everybody"
ADMINS = "admins"


def of_collection(key: str) -> str:
    return _one_word(f"collection-{key}")


def of_organization(name: str) -> str:
    return _one_word(f"organization-{name}")


def of_person(name: str) -> str:
    return _one_word(f"person-{name}")


def _one_word(text: str) -> str:
    return text.replace("-", ".")  # for a value with a hyphen, Atlas would not use its index
