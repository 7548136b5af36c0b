"""What the controller does between looking at the hosts and changing them."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from dmsctl import downloads, marks, versions
from dmsctl.artifacts.cache import Release
from dmsctl.artifacts.catalog import recipes
from dmsctl.environment import Environment
from dmsctl.errors import BadInput, Failure
from dmsctl.institution import CLIENT_SECRET
from dmsctl.inventory import Inventory
from dmsctl.model.certificates import read_certificates
from dmsctl.model.repository import LOGINS, kind_of
from dmsctl.model.settings import SecretReference
from dmsctl.playbook import CONTROLLER
from dmsctl.secrets import authority, generate, ssh
from dmsctl.secrets.store import SecretStore
from dmsctl.services import TABLE
from dmsctl.site_network import SMTP_PASSWORD

Survey = Mapping[str, Mapping[str, Any]]
"""What the claim module found, by host."""


@dataclass(frozen=True)
class Purpose:
    """What the run is, if not a plain apply."""

    restores: list[str] | None = None
    """The parts whose stores it brings back."""
    upgrade: Mapping[str, Any] | None = None
    """`backup` and `back`."""
    starts_nothing: bool = False


def _marks(survey: Survey) -> marks.Marks:
    return {host: found["mark"] for host, found in survey.items() if found["mark"]}


def take_stock(inventory: Inventory, survey: Survey) -> dict[str, Any]:
    left = marks.leftovers(_marks(survey), inventory.members)
    return _stock(inventory.members, left, releases_of(inventory.environment))


def _stock(members: marks.Members, left: marks.Members, releases: Mapping[str, Release]) -> dict[str, Any]:
    return {
        "leftovers": left,
        "retired": sorted(left),
        "losses": marks.losses(left),
        "members": members,
        "planned_secrets": [],
        "releases": {name: release.path for name, release in releases.items()},
    }


def prepare(
    inventory: Inventory, survey: Survey, check: bool, tell: Callable[[str], None], purpose: Purpose
) -> dict[str, Any]:
    environment, topology, found = inventory.environment, inventory.topology, _marks(survey)
    marks.refuse_other_realm(found, topology.realm)
    marks.refuse_moves(left := marks.leftovers(found, inventory.members), inventory.members)
    marks.refuse_other_failover(found, inventory.members)
    releases, running = releases_of(environment), versions.recorded(survey)
    software, in_the_end = _software(inventory, running, releases, purpose)
    if purpose.restores is None:
        _refuse_half_a_restore(survey)
        blank = [host for host, seen in survey.items() if not (seen["mark"] or seen["volume_in_use"])]
        marks.refuse_empty_stand_ins(found, inventory.members, blank)

    store = SecretStore(environment)
    before = store.read()
    marks.refuse_other_secrets(found, before, str(store.file))
    _require_own_secrets(environment, before)
    names = {name: inventory.names(host) for name, host in topology.hosts.items()}
    if check:
        generate.fill(values := dict(before), topology, environment.id or "", names)
        if topology.platform.backup:
            values.setdefault(generate.BACKUP_PASSWORD, "")
    else:
        with store.edit(tell) as values:
            generate.fill(values, topology, environment.ensure_id(), names)
            if topology.platform.backup and generate.BACKUP_PASSWORD not in values:
                store.ensure_key(tell)
                values[generate.BACKUP_PASSWORD] = store.derive(
                    "backup"
                )  # so that the key opens a lost folder's backup
    renewed = [name for name in values if before.get(name) != values[name]]
    changes = [
        {"host": CONTROLLER, "resource": f"secret {name}", "action": "update" if name in before else "create"}
        for name in renewed
    ]

    changes += _provide_releases(inventory, survey, releases, check)
    realm = topology.realm if "kerberos" in topology.services else None
    secrets = [
        *generate.lasting_names(topology),
        *(name for mark in found.values() for name in mark["secrets"]),
    ]
    mark = marks.new_mark(environment.id or "", realm, values, secrets)
    return {
        **_stock(marks.with_leftovers(inventory.members, left), left, releases),
        "authorized_keys": ssh.authorized_keys(environment, values)
        if topology.platform.provider == "openstack"
        else [],
        "mark": {**mark, "software": software.as_marked()},
        "software": [running.as_marked(), in_the_end.as_marked()],
        "changes": changes,
        "planned_secrets": renewed if check else [],
    }


def _software(
    inventory: Inventory, running: versions.Software, releases: Mapping[str, Release], purpose: Purpose
) -> tuple[versions.Software, versions.Software]:
    """Return what the marks say during this run, and after it."""
    wanted = {name: release.recipe.version for name, release in releases.items()}
    if purpose.restores is not None:
        services = {store.service for host in inventory.topology.hosts.values() for store in host.stores}
        return versions.restored(running, wanted, purpose.restores, services)
    if purpose.upgrade is not None:
        software = versions.upgraded(running, wanted, **purpose.upgrade)
    else:
        software = running if purpose.starts_nothing else versions.applied(running, wanted)
    return software, software


def _refuse_half_a_restore(survey: Survey) -> None:
    if hosts := [host for host, seen in survey.items() if seen["restoring"]]:
        raise BadInput(
            f"A restore has not ended on {', '.join(hosts)}, and services would start without their data.\n"
            "  Run that restore or rebuild again."
        )


def releases_of(environment: Environment) -> dict[str, Release]:
    """Return those that the hosts run, and restic, which a restore needs in any case."""
    every, names = (
        recipes(environment.platform, environment.folder),
        (*downloads.needed(environment.topology), "restic"),
    )
    return {name: Release(every[name], environment.folder / "locks") for name in names}


def download_first(environment: Environment) -> list[dict[str, str]]:
    """A download that is new here is the likeliest to fail, so it comes before any host is made or locked."""
    releases, changes = releases_of(environment), []
    for release in map(releases.__getitem__, downloads.downloaded(environment.topology)):
        if release.lock() is None:
            release.pin()
            changes.append(_pinning(release))
            try:
                release.packed()
            except Failure:
                (release.own_locks / release.lock_name).unlink()  # so that the next run stops here too
                raise
        elif environment.id is None:
            release.packed()
    return changes


def _pinning(release: Release) -> dict[str, str]:
    return {"host": CONTROLLER, "resource": f"locks/{release.lock_name}", "action": "create"}


def _require_own_secrets(environment: Environment, values: Mapping[str, str]) -> None:
    for site in environment.topology.sites.values():
        certificate, key = site.settings.certificate, site.key_secret
        if certificate and not authority.belong_together(
            values.get(key, ""), read_certificates(environment.folder, certificate)
        ):
            raise BadInput(
                f"The secret {key} is not the private key of {certificate}.\n"
                f"  Set it, with no passphrase: dmsctl secret set -e {environment.handle} {key} < key.pem"
            )
    settings = environment.platform.ckan.settings.items()
    wanted = {
        f"ckan.settings.{key} names": value.secret for key, value in settings if isinstance(value, SecretReference)
    }
    wanted |= {f"sources.{name} needs": secret for name, (_, secret) in environment.topology.source_secrets.items()}
    if (smtp := environment.platform.site.smtp) and smtp.user:
        wanted["site.smtp needs"] = SMTP_PASSWORD
    if (institution := environment.platform.institution) and institution.issuer:
        wanted["institution needs"] = CLIENT_SECRET
    logins = LOGINS[kind_of(backup.repository)].values() if (backup := environment.platform.backup) else ()
    for who, secret in (*wanted.items(), *(("backup needs", login) for login in logins)):
        if secret not in values:
            raise BadInput(
                f"{who} the secret {secret}, which is not set.\n"
                f"  Set it with: dmsctl secret set -e {environment.handle} {secret}"
            )


def _provide_releases(
    inventory: Inventory, survey: Survey, releases: Mapping[str, Release], check: bool
) -> list[dict[str, str]]:
    """Fill the cache before any host is changed, but only with what some host lacks."""
    changes = [_pinning(release) for release in releases.values() if release.lock() is None]

    def provide(name: str) -> None:
        releases[name].pin()
        path = releases[name].path
        for host, found in survey.items():
            parts = inventory.topology.hosts[host].parts
            if path not in found["releases"] and any(name in TABLE[part].releases for part in parts):
                releases[name].packed()
                return

    if not check:
        with ThreadPoolExecutor() as pool:
            list(pool.map(provide, releases))
    return changes
