"""What someone who is not an admin may ask of Atlas, and what of the answer they see.

Atlas's own authorizer is no use for this: it leaves names in search results, suggestions, lineage and counts.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ...plugins.module_utils.atlas import Absent, Atlas

_GUID = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_NAME = "[A-Za-z0-9_]+"
_TERMS = ("AtlasGlossary", "AtlasGlossaryCategory", "AtlasGlossaryTerm")
_SEARCH_KEYS = (
    *("classification", "termName", "entityFilters", "tagFilters", "attributes", "sortBy"),
    *("sortOrder", "includeSubTypes", "includeSubClassifications", "includeClassificationAttributes"),
)
_AUDIENCE_FIELD = '$v$"Asset.__s_audience"'
_LARGEST_PAGE = 1000


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


NAMELESS = _any_of(
    "GET admin/(version|metrics|metricsstats(/charts)?|metricsstat/[0-9]+)",
    f"GET v2/types/(typedefs(/headers)?|[a-z]+def/(name/{_NAME}|guid/{_GUID}))",
    "(GET|PUT) v2/search/saved",
    f"DELETE v2/search/saved/{_GUID}",
)
"""Their answers name no entity. In these, Atlas itself checks whose a saved search is."""
LOOK_UPS = _any_of(
    f"GET v2/entity/guid/{_GUID}(/header|/classifications)?",
    f"GET v2/entity/{_GUID}/audit",
    f"GET v2/lineage/{_GUID}",
    f"GET v2/glossary(/{_GUID}(/detailed|/terms|/categories)?|/(term|category)/{_GUID})?",
)
SEARCHES = _any_of("(GET|POST) v2/search/(basic|quick)")
LEFT_EMPTY: dict[str, Any] = {"GET v2/search/suggestions": {"suggestions": []}, "GET v2/search/download/status": {}}
"""The UI asks for these by itself."""


class Hidden(Exception):
    """The caller gets the same answer as for something that does not exist."""


class Malformed(Exception):
    """The caller is told why."""


@dataclass
class Reader:
    audiences: set[str]
    atlas: Atlas

    def narrowed(self, search: dict[str, Any], quick: bool) -> dict[str, Any]:
        """Atlas does the filtering, so that pages are full."""
        mine = [{"attributeName": "audience", "operator": "eq", "attributeValue": name} for name in self.audiences]
        conditions = [{"condition": "OR", "criterion": mine}, *filter(None, [search.get("entityFilters")])]
        if re.fullmatch(r"[\w.]+", text := str(search.get("query") or "")) and quick:
            text += "*"  # as Atlas's own quick search does
        # Atlas checks the conditions on each hit of a text. This spares it the hidden ones, but it is no guard.
        text = text and f"({text}) AND {_AUDIENCE_FIELD}:({' OR '.join(self.audiences)})"
        if not re.fullmatch(
            "[0-9]{1,9} [0-9]{1,9}", page := f"{search.get('limit') or 25} {search.get('offset') or 0}"
        ):
            raise Malformed("limit and offset must be whole numbers.")
        limit, offset = map(int, page.split())
        return {
            **{key: search[key] for key in _SEARCH_KEYS if key in search},
            "query": text or None,
            "typeName": "Asset" if (kind := search.get("typeName")) in (None, "", "_ALL_ENTITY_TYPES") else kind,
            "entityFilters": {"condition": "AND", "criterion": conditions},
            "excludeDeletedEntities": True,
            "limit": min(limit, _LARGEST_PAGE),
            "offset": offset,
        }

    def results(self, search: dict[str, Any], answer: dict[str, Any]) -> dict[str, Any]:
        """Atlas's own count includes what is hidden, and so would confirm a guess at a name."""
        found = self.censored(answer.get("entities", []))
        count = search["offset"] + len(found) + (len(found) == search["limit"])
        return {"queryType": "BASIC", "approximateCount": count, **({"entities": found} if found else {})}

    def require(self, path: str) -> None:
        if self._hidden_among({*re.findall(_GUID, path)}):
            raise Hidden

    def censored(self, answer: Any) -> Any:
        references = list(_references(answer))
        known = {entity["guid"] for entity in references if self._may_see(entity)}
        hidden = self._hidden_among({entity["guid"] for entity in references} - known)
        return _without(answer, hidden) if hidden else answer

    def _may_see(self, entity: dict[str, Any]) -> bool:
        return entity["typeName"] in _TERMS or (entity.get("attributes") or {}).get("audience") in self.audiences

    def _hidden_among(self, guids: set[str]) -> set[str]:
        try:
            return guids - {entity["guid"] for entity in self.atlas.entities(guids) if self._may_see(entity)}
        except Absent:
            return guids


def _references(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict) and "guid" in value and "typeName" in value:
        yield value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _references(inner)


def _without(value: Any, hidden: set[str]) -> Any:
    """Drop every object that holds a hidden GUID: the entity, and also an edge to it."""

    def stays(inner: Any) -> bool:
        return not (isinstance(inner, dict) and any(isinstance(v, str) and v in hidden for v in inner.values()))

    if isinstance(value, dict):
        return {key: _without(inner, hidden) for key, inner in value.items() if stays(inner)}
    return [_without(inner, hidden) for inner in value if stays(inner)] if isinstance(value, list) else value
