"""A transfer as a process in Atlas. Only its user and the admins see it."""

import time
from typing import Any

from ...plugins.module_utils.atlas import Atlas
from ..catalogue import audiences
from .errors import Interrupted
from .store import Taken, Transfer

_FILES_LINKED = 100  # beyond this a graph shows nothing, so it links their collection
_CATALOGUE_DELAY = 60  # seconds after which a file that is not in the catalogue is taken to be gone


def record(atlas: Atlas, transfer: Transfer, files: list[Taken], collections: list[str]) -> None:
    owned = {"owner": transfer.user, "audience": audiences.of_person(transfer.user)}

    def linked(side: str) -> list[str]:
        wanted = _catalogued(transfer, side, [getattr(file, side) for file in files], collections)
        guids = [(atlas.named(*name) or {}).get("guid") for name in wanted]
        if None in guids and time.time() - (transfer.finished or 0) < _CATALOGUE_DELAY:
            raise Interrupted("The catalogue does not have the files yet.")
        if guids and None not in guids:
            return [guid for guid in guids if guid]
        place = getattr(transfer, side).rstrip("/")
        attributes = {**owned, "qualifiedName": f"{transfer.user} {place}", "name": place}
        return [*filter(None, guids), *atlas.save([{"typeName": "transfer_place", "attributes": attributes}])]

    attributes: dict[str, Any] = {
        **owned,
        "qualifiedName": f"transfer/{transfer.id}",
        "name": transfer.id,
        "source": transfer.source,
        "target": transfer.target,
        "files": len(files),
        "size": sum(file.size for file in files),
        "finished": int((transfer.finished or time.time()) * 1000),
        "inputs": [{"guid": guid} for guid in linked("source")],
        "outputs": [{"guid": guid} for guid in linked("target")],
    }
    atlas.save([{"typeName": "transfer", "attributes": attributes}])


def _catalogued(transfer: Transfer, side: str, paths: list[str], collections: list[str]) -> list[tuple[str, str]]:
    """Return the types and names of what the catalogue holds of one side."""
    if dataset := transfer.datasets.get(side):
        return [("ckan_dataset", f"dataset/{dataset}")]
    if not getattr(transfer, side).startswith("hdfs:"):
        return []
    inside = {path: folder for path in paths for folder in collections if path.startswith(f"{folder}/")}
    if len(inside) > _FILES_LINKED or transfer.standing:
        return [("hdfs_collection", folder) for folder in sorted({*inside.values()})]
    return [("hdfs_file", path) for path in inside if "/.snapshot/" not in path]
