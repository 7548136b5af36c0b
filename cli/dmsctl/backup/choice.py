"""Which backup to restore, and whether it fits the environment."""

from collections.abc import Callable
from dataclasses import replace

from packaging.version import Version

from ansible_collections.dms.platform.plugins.module_utils.backup.catalog import (
    FORMAT,
    MANIFEST,
    Backup,
    Record,
    newest_record,
)
from dmsctl.backup.stores import FILES, NAMESPACE, STORES, hosts_by_store
from dmsctl.backup.target import section_of
from dmsctl.downloads import SETTINGS
from dmsctl.environment import Environment
from dmsctl.errors import BadInput, Failure
from dmsctl.model.problems import suggest
from dmsctl.model.values import format_size
from dmsctl.prepare import releases_of
from dmsctl.versions import SERVICES_WITH_DATA_OF

_WITH_DATA_OF_THEIR_VERSION = SERVICES_WITH_DATA_OF.keys() - {"hadoop"}  # a backup has HDFS's files as files


def of_environment(backups: list[Backup], source: Environment) -> list[Backup]:
    """Another environment's will do if it is the only one there."""
    names = {backup.environment: backup.manifest.get("name", backup.environment) for backup in backups}
    if not names:
        raise Failure(f"There is no backup in {section_of(source).repository}.")
    if source.id not in names and len(names) > 1:
        raise BadInput(f"The repository has backups of {', '.join(names.values())}.\n  Name one's folder with --from.")
    return [backup for backup in backups if backup.environment == source.id or len(names) == 1]


def choose(backups: list[Backup], name: str | None, services: list[str], tell: Callable[[str], None]) -> Backup:
    """Return the newest whose ID starts with `name`, and that has all of those services or, with none, everything."""
    if not (named := [backup for backup in backups if backup.id.startswith(name or "")]):
        advice = suggest(name or "", [backup.id for backup in backups[-10:]])
        raise BadInput(f"There is no backup {name}.\n  {advice}")
    needed = {MANIFEST, *(name for name, store in STORES.items() if store.service in services or not services)}
    for backup in reversed(named):
        refuse_newer(backup)
        # The host that saves the manifest may have been down.
        if services and (manifest := newest_record(backups[: backups.index(backup) + 1], MANIFEST)):
            backup = replace(backup, records={**backup.records, MANIFEST: manifest})
        if not (lacks := [store for store in backup.lacks if store in needed - {NAMESPACE}]):
            return backup
        tell(f"The backup {backup.id} is passed over: it lacks {', '.join(lacks)}. --service restores what it has.")
    raise Failure("There is no whole backup.\n  dmsctl backup --list shows what there is.")


def refuse_newer(backup: Backup) -> None:
    if backup.format > FORMAT or not STORES.keys() >= {*backup.manifest.get("stores", [])}:
        raise BadInput(f"A newer dmsctl made the backup {backup.id}.\n  Upgrade dmsctl, or name an older backup.")


def refuse_unfit(environment: Environment, manifest: Record, records: dict[str, Record]) -> None:
    _refuse_older_versions(environment, manifest["versions"])
    _refuse_small_volumes(environment, records)
    if FILES in records and "ranger" in manifest["stores"] and "ranger" not in environment.topology.services:
        raise BadInput(
            "In the backup HDFS obeys Ranger, and without it, files would be open to others than they were.\n"
            "  Restore with ranger in the file, and take it out afterwards."
        )


def _refuse_older_versions(environment: Environment, saved: dict[str, str]) -> None:
    for name, release in releases_of(environment).items():
        if (
            name in _WITH_DATA_OF_THEIR_VERSION
            and name in saved
            and Version(release.recipe.version) < Version(saved[name])
        ):
            raise BadInput(
                f"The backup is of {name} {saved[name]}, and {release.recipe.version} may not read its data.\n"
                f"  Set {SETTINGS[name][0]}.version to {saved[name]}."
            )


def _refuse_small_volumes(environment: Environment, records: dict[str, Record]) -> None:
    topology = environment.topology
    places = hosts_by_store(topology)
    needs = [
        (
            host.name,
            [host],
            sum(r["bytes"] for s, r in records.items() if places[s] is host and s not in (FILES, NAMESPACE)),
        )
        for host in topology.hosts.values()
    ]
    if FILES in records:
        needs.append(("The DataNodes", topology.running("datanode"), records[FILES]["bytes"] * topology.replication))
    for name, hosts, size in needs:
        if all(volumes := [host.entry.volume or 0 for host in hosts]) and size > sum(volumes):
            raise BadInput(
                f"{name} would get {format_size(size)}, and has {format_size(sum(volumes))}.\n  Raise volume."
            )
