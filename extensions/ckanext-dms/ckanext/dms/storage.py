"""A resource's files on the volume: the one that it has now, and beside it those that it had before."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import ckan.plugins.toolkit as toolkit
from ckan import model
from ckan.lib.munge import munge_filename

VERSION_ID = "%Y%m%dT%H%M%S%fZ"

_PLAIN_ID = re.compile(r"[\w-]{7,}", re.ASCII)


class Version(NamedTuple):
    id: str
    """When it was replaced."""
    file: Path
    """It has the name that it was uploaded with."""


def root() -> Path:
    return Path(toolkit.config["ckan.storage_path"], "resources")


def _places(resource_id: str) -> tuple[Path, Path] | None:
    """Only an ID from before CKAN insisted on UUIDs can be anything else, and it has no files here."""
    if not _PLAIN_ID.fullmatch(resource_id):
        return None
    file = root() / resource_id[:3] / resource_id[3:6] / resource_id[6:]
    return file, file.with_name(f"{file.name}.versions")


def current(resource_id: str) -> Path | None:
    return places[0] if (places := _places(resource_id)) and places[0].is_file() else None


def versions(resource_id: str) -> list[Version]:
    """The latest comes first."""
    files = places[1].glob("*/*") if (places := _places(resource_id)) else ()
    return sorted((Version(file.parent.name, file) for file in files), reverse=True)


def files(resource_id: str) -> Iterator[Path]:
    yield from filter(None, [current(resource_id), *(version.file for version in versions(resource_id))])


def size(resource_id: str) -> int:
    """An editor can type any size into the resource itself."""
    with suppress(FileNotFoundError):  # it is being deleted
        return sum(file.stat().st_size for file in files(resource_id))
    return 0


def keep_as_version(resource_id: str, name: str) -> None:
    """It is a second link, which outlasts the first. An upload that then failed has made it already."""
    if not ((places := _places(resource_id)) and places[0].is_file()):
        return
    if any(version.file.samefile(places[0]) for version in versions(resource_id)[:1]):
        return
    (folder := places[1] / datetime.now(UTC).strftime(VERSION_ID)).mkdir(parents=True)
    (folder / munge_filename(name)).hardlink_to(places[0])
    for changed in (folder, folder.parent):
        descriptor = os.open(changed, os.O_RDONLY)
        os.fsync(descriptor)
        os.close(descriptor)


def remove_version(version: Version) -> None:
    _wait_for_backup()
    shutil.rmtree(version.file.parent)


def remove_all(resource_id: str) -> None:
    _wait_for_backup()
    if places := _places(resource_id):
        places[0].unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            shutil.rmtree(places[1])


def _wait_for_backup() -> None:
    """A backup locks this table while it links the files, and would fail on one that vanishes."""
    model.Session.connection().exec_driver_sql("LOCK TABLE resource IN ROW EXCLUSIVE MODE")
