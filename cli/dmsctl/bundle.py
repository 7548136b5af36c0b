"""Working from a bundle, in place of the registries."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from dmsctl.artifacts.bundle_file import BundleFile, image_member, lock_member, release_member
from dmsctl.artifacts.bundle_in_use import putting_to_use, refuse_other_systems, working_folder
from dmsctl.artifacts.cache import Release
from dmsctl.atomic import write_atomically
from dmsctl.commands.output import notify
from dmsctl.environment import Environment
from dmsctl.errors import BadInput
from dmsctl.lab import client, image_archive
from dmsctl.lab.planning import lab_of
from dmsctl.model.sections.hosts import LAB_SYSTEMS
from dmsctl.services import TABLE
lazy from dmsctl.prepare import releases_of


@contextmanager
def using(environment: Environment, path: Path | None) -> Iterator[None]:
    """Take releases, packages and the lab's image from a bundle, here and in every playbook that is run.

    With no path, things stay as they are, also inside another `using`.
    """
    if path is None:
        yield
        return
    bundle, releases = BundleFile(path), list(releases_of(environment).values())
    bundle.verify()
    with working_folder() as folder:
        _refuse_gaps(bundle, environment, releases, folder)
        if environment.platform.provider == "lab":
            _equip_lab(bundle, environment)
        for release in releases:
            if release.lock() is None:  # so that a later apply keeps to the same release
                _pin(bundle, release)
        with putting_to_use(bundle, folder):
            yield


def packages_of(environment: Environment) -> list[str]:
    hosts = environment.topology.hosts.values()
    return sorted({name for host in hosts for part in host.parts for name in TABLE[part].packages})


def lab_system(environment: Environment) -> str:
    """Return the lab's system as a host names its own."""
    return environment.platform.lab.image.lower()


def _refuse_gaps(bundle: BundleFile, environment: Environment, releases: list[Release], scratch: Path) -> None:
    lacking = [
        Path(release.path).name.removesuffix("-unlocked") for release in releases if not _has(bundle, release, scratch)
    ]
    lacking += [f"the package {name}" for name in packages_of(environment) if name not in bundle.manifest.packages]
    if lacking:
        raise BadInput(
            f"The bundle {bundle.path} lacks what {environment.file} needs: {', '.join(lacking)}.\n"
            f"  dmsctl {bundle.manifest.dmsctl} made it at {bundle.manifest.created}, and this is {version('dmsctl')}. "
            "Go back to the file, locks and dmsctl of that time, or make a new bundle."
        )


def _has(bundle: BundleFile, release: Release, scratch: Path) -> bool:
    if release.lock() is None and lock_member(release.lock_name) in bundle:
        _pin(bundle, release := replace(release, own_locks=scratch))  # a refused bundle leaves the folder as it was
    return release_member(release.path) in bundle


def _pin(bundle: BundleFile, release: Release) -> None:
    write_atomically(release.own_locks / release.lock_name, bundle.read(lock_member(release.lock_name)))


def _equip_lab(bundle: BundleFile, environment: Environment) -> None:
    refuse_other_systems(bundle, [("The lab", lab_system(environment))])
    if client.running_guests(lab_of(environment)):  # it has its image, and sudo need not ask
        return
    if image_member(suite := LAB_SYSTEMS[environment.platform.lab.image]) in bundle:
        image_archive.provide(suite, bundle.path)
    else:
        notify(f"{bundle.path} was made without --lab, so the lab's image comes from this machine's cache or mirror.")
