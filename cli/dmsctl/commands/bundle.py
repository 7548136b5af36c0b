"""bundle: all the software that an environment needs, in one file."""

import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path

from dmsctl import site_network
from dmsctl.artifacts.bundle_file import Manifest, image_member, is_bundle, lock_member, release_member, write_bundle
from dmsctl.artifacts.bundle_in_use import working_folder
from dmsctl.artifacts.cache import Release
from dmsctl.artifacts.recipe import sha256_of
from dmsctl.atomic import write_atomically
from dmsctl.bundle import packages_of
from dmsctl.clock import in_utc
from dmsctl.commands.output import counted, messages, print_json, results
from dmsctl.commands.progress import run_with_progress
from dmsctl.environment import Environment
from dmsctl.errors import BadInput
from dmsctl.inventory import Inventory
from dmsctl.lab import image_archive
from dmsctl.lab.bare import bare_lab
from dmsctl.model.sections.hosts import LAB_SYSTEMS
from dmsctl.model.values import format_size
from dmsctl.prepare import releases_of


def bundle(environment: Environment, file: Path | None, for_lab: bool, as_json: bool, verbosity: int) -> None:
    file = file or Path(f"{environment.name}.bundle.tar")
    _refuse_target(file)
    site_network.adopt(environment)
    releases, packages = list(releases_of(environment).values()), packages_of(environment)
    with working_folder() as folder:
        (staged := folder / "members").mkdir()
        is_lab = environment.platform.provider == "lab"
        systems = [] if is_lab else _stage_from_hosts(environment, packages, staged, verbosity)
        if is_lab or for_lab:
            systems += _stage_from_lab(environment, packages, staged, verbosity)
        messages.print(f"Packing {counted(len(releases), 'release')}.")
        with ThreadPoolExecutor() as pool:
            packed = dict(pool.map(lambda release: _stage_release(release, staged), releases))
        files = {str(path.relative_to(staged)): path for path in sorted(staged.rglob("*")) if path.is_file()}
        manifest = Manifest(
            dmsctl=version("dmsctl"),
            created=in_utc(time.time()),
            systems=sorted(set(systems)),
            packages=packages,
            sha256={name: packed.get(name) or sha256_of(path) for name, path in files.items()},
        )
        write_bundle(file, manifest, files)
    _report(file, manifest, releases, is_lab or for_lab, as_json)


def _refuse_target(file: Path) -> None:
    if not (file.parent.is_dir() and os.access(file.parent, os.W_OK)):
        raise BadInput(f"{file.parent} is not a folder that you can write to.")
    if file.exists() and not (file.is_file() and (file.stat().st_size == 0 or is_bundle(file))):
        raise BadInput(f"{file} exists and is not a bundle, so it was left as it is.\n  Name another file.")


def _stage_from_hosts(environment: Environment, packages: list[str], staged: Path, verbosity: int) -> list[str]:
    """Return the systems that the hosts run."""
    endpoints = Inventory(environment).access.hosts
    if absent := [name for name in environment.topology.hosts if not endpoints[name].ssh_address]:
        raise BadInput(
            f"The hosts' own apt fetches the packages, and {absent[0]} does not exist yet.\n  dmsctl apply makes it."
        )
    request = json.dumps({"dms_bundle": {"packages": packages, "folder": str(staged)}})
    outcome = run_with_progress(environment, "bundle", [f"--extra-vars={request}"], verbosity)
    outcome.raise_for_failures()
    return outcome.gathered("systems")


def _stage_from_lab(environment: Environment, packages: list[str], staged: Path, verbosity: int) -> list[str]:
    messages.print("Booting a bare lab host.")
    with bare_lab(environment) as bare:
        systems = _stage_from_hosts(bare, packages, staged, verbosity)
    suite = LAB_SYSTEMS[environment.platform.lab.image]
    (image := staged / image_member(suite)).parent.mkdir()
    image_archive.save(suite, image)
    return systems


def _stage_release(release: Release, staged: Path) -> tuple[str, str]:
    """Return its name in the bundle, and the digest that the cache has just checked."""
    release.pin()
    file, sha256 = release.packed()
    write_atomically(staged / lock_member(release.lock_name), json.dumps(release.lock(), indent=1).encode() + b"\n")
    (link := staged / (name := release_member(release.path))).parent.mkdir(exist_ok=True)
    link.symlink_to(file)
    return name, sha256


def _report(file: Path, manifest: Manifest, releases: list[Release], has_image: bool, as_json: bool) -> None:
    size, packages = file.stat().st_size, sum(name.endswith(".deb") for name in manifest.sha256)
    if as_json:
        print_json(
            {
                "file": str(file.absolute()),
                "size": size,
                "format": manifest.format,
                "releases": sorted(Path(release.path).name for release in releases),
                "systems": manifest.systems,
                "packages": packages,
                "lab_image": has_image,
            }
        )
        return
    results.print(f"Wrote {file}, {format_size(size)}.", style="bold")
    results.print(
        f"It holds {counted(len(releases), 'release')}{', the image of the lab,' if has_image else ''} "
        f"and {counted(packages, 'package')} for {' and '.join(manifest.systems)}."
    )
