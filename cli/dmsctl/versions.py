"""Which version of each component the data on the hosts belongs to, and who may change that.

The hosts' marks say it. A mark gets a new version before that version first starts, and so before it can migrate.
"""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import PurePath
from typing import Any

from packaging.version import Version

from dmsctl.downloads import SETTINGS
from dmsctl.errors import BadInput
from dmsctl.services import TABLE

Versions = dict[str, str]

SERVICES_WITH_DATA_OF = {
    **{name: {name} for name in ("atlas", "ckan", "keycloak", "nifi", "ranger", "vault")},
    "solr": {"atlas", "ckan", "ranger"},
    "hadoop": {"hdfs"},
}
"""The components whose data belongs to their version. The others change with a plain apply."""


@dataclass(frozen=True)
class Software:
    versions: Versions
    serial: int = 0
    """Where a run has reached only some hosts, the highest counts."""
    previous: Versions = field(default_factory=dict)
    """What the last upgrade replaced."""
    backup: str | None = None
    """The one that it made first."""

    def changed(self, **changes: Any) -> Software:
        new = replace(self, **changes)
        return self if new == self else replace(new, serial=self.serial + 1)

    def as_marked(self) -> dict[str, Any]:
        return asdict(self)


def recorded(survey: Mapping[str, Mapping[str, Any]]) -> Software:
    marks = [found["mark"] for found in survey.values() if found["mark"]]
    records = [Software(**mark["software"]) for mark in marks if "software" in mark]
    unpacked = _newest(path for found in survey.values() if found["mark"] for path in found["releases"])
    software = max(records, key=lambda record: record.serial, default=Software(unpacked))
    parts = {part for mark in marks for member in mark["members"].values() for part in member["parts"]}
    in_use = {name for part in parts for name in TABLE[part].releases}  # what was pruned has no data
    return software.changed(versions={name: version for name, version in software.versions.items() if name in in_use})


def _newest(releases: Iterable[str]) -> Versions:
    """For marks that name no versions."""
    found = [PurePath(path).name.rsplit("-", 2) for path in releases]
    named = [(words[0], words[1]) for words in found if len(words) == 3 and words[0] in SERVICES_WITH_DATA_OF]
    return dict(sorted(named, key=lambda release: Version(release[1])))


def _with_data(wanted: Versions) -> Versions:
    return {name: version for name, version in wanted.items() if name in SERVICES_WITH_DATA_OF}


def _differing(software: Software, wanted: Versions) -> Versions:
    return {name: old for name, old in software.versions.items() if wanted.get(name, old) != old}


def _refuse_downgrade(name: str, old: str, new: str, advice: str) -> None:
    if Version(new) < Version(old):
        raise BadInput(
            f"{name} is at {old}, and {new} may not read its data.\n"
            f"  Set {SETTINGS[name][0]}.version to {old}. {advice}"
        )


def way_back(software: Software, name: str) -> str:
    if name == "hadoop":
        return "An upgrade that is not finalized is undone with: dmsctl upgrade --back"
    backup = software.backup if name in software.previous else None
    services = "" if name == "solr" else f" --service {name}"
    return f"The way back is a backup from before the upgrade: dmsctl restore {backup or 'BACKUP'}{services}"


def applied(software: Software, wanted: Versions, exempt: Iterable[str] = ()) -> Software:
    """It only adds components. The `exempt` ones are about to get other data."""
    for name, old in _differing(software, wanted).items():
        if name not in exempt:
            _refuse_downgrade(name, old, wanted[name], way_back(software, name))
            raise BadInput(
                f"{name} is at {old}, and the file asks for {wanted[name]}, which may migrate its data.\n"
                f"  Run dmsctl upgrade, which backs up first, or set {SETTINGS[name][0]}.version to {old}."
            )
    return software.changed(versions=software.versions | _with_data(wanted))


def upgraded(software: Software, wanted: Versions, backup: str | None, back: bool) -> Software:
    if back:
        return _gone_back(software, wanted)
    for name in (old := _differing(software, wanted)):
        _refuse_downgrade(name, old[name], wanted[name], way_back(software, name))
    if old:  # Hadoop's way back is open until it is finalized, whatever is upgraded meanwhile
        hadoop = {name: version for name, version in software.previous.items() if name == "hadoop"}
        software = software.changed(previous=hadoop | old, backup=backup)
    return software.changed(versions=software.versions | _with_data(wanted))


def _gone_back(software: Software, wanted: Versions) -> Software:
    if "hadoop" not in software.previous:
        raise BadInput("No upgrade of HDFS is there to go back from.")
    if wanted.get("hadoop") != software.previous["hadoop"]:
        raise BadInput(
            f"--back returns to the Hadoop from before.\n  Set hdfs.version to {software.previous['hadoop']}."
        )
    return applied(software, wanted, exempt=["hadoop"])


def restored(
    software: Software, wanted: Versions, stores: Iterable[str], services: set[str]
) -> tuple[Software, Software]:
    """Return what the marks say during a restore of these parts' stores, and what they say after it."""
    kept = services - {store.service for part in stores if (store := TABLE[part].store)}
    exempt = [name for name, owners in SERVICES_WITH_DATA_OF.items() if name != "hadoop" and not owners & kept]
    after = applied(software, wanted, exempt)
    both = {name: max(new, software.versions.get(name, new), key=Version) for name, new in after.versions.items()}
    during = software.changed(versions=both)
    return during, during.changed(versions=after.versions)
