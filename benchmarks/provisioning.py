"""Making the reference's servers, volumes and addresses on the test cloud, and finding that nothing has changed."""

import json
import os
import shutil
import statistics
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import openstack
from tests.cloud import client
from tests.cloud.layout import PORTS, REGION
from uv import find_uv_bin

from benchmarks import cloud_peers
from benchmarks.comparison import Comparison, seconds_of, wait_for_quiet
from dmsctl.artifacts import conda
from dmsctl.artifacts.catalog import cache_folder
from dmsctl.environment import Environment
from dmsctl.process import run

REFERENCE = Path(__file__).parent.parent / "inventories/reference/platform.yml"
ANSIBLE, OPENTOFU, PROVIDER = "14.5.0", "1.11.5", "1.31.0"
NO_CHANGE_SECONDS = 25

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Figures:
    create: float
    calls: int
    no_change: float


def _measure(apply: Command, destroy: Command) -> Figures:
    try:
        with client.recorded_calls() as calls:
            create = seconds_of(*apply)
        wait_for_quiet()  # the guests are still booting
        again: list[float] = []
        while len(again) < 3 or sum(again) < NO_CHANGE_SECONDS:  # more rounds of a short run, which varies more
            again.append(seconds_of(*apply))
        return Figures(create, len(calls), statistics.median(again))
    finally:
        run(*destroy)


def _ours(environment: Environment, scratch: Path) -> Figures:
    environment.id_file.unlink(missing_ok=True)  # each round is a new environment
    (environment.folder / "secrets.vault").unlink(missing_ok=True)
    task = {"dms.platform.openstack": {"state": "running"}, "run_once": True}
    (playbook := scratch / "ours.yml").write_text(
        json.dumps([{"hosts": "all", "gather_facts": False, "tasks": [task]}])
    )
    return _measure(
        ["ansible-playbook", "-i", environment.folder, playbook],
        ["dmsctl", "destroy", "-e", environment.folder, "--yes"],
    )


def _modules(environment: Environment, scratch: Path) -> Figures:
    # Only its collections are wanted, and those run on an older Python than the package asks for.
    install = (find_uv_bin(), "pip", "install", "--no-deps", "--python-version=3.12")
    run(*install, "--target", scratch / "ansible", f"ansible=={ANSIBLE}")
    for state in ("present", "absent"):
        (scratch / f"{state}.yml").write_text(cloud_peers.modules_playbook(environment, state))
    settings = (f"ANSIBLE_COLLECTIONS_PATH={scratch / 'ansible'}", "ANSIBLE_PIPELINING=1")
    play = [
        "env",
        *settings,
        "ansible-playbook",
        "-i",
        "localhost,",
        "-c",
        "local",
        "-e",
        f"ansible_python_interpreter={sys.executable}",
    ]
    return _measure([*play, scratch / "present.yml"], [*play, scratch / "absent.yml"])


def _opentofu(environment: Environment, scratch: Path) -> Figures:
    tools, plugins = scratch / "tools", scratch / f"plugins/peers.test/local/openstack/{PROVIDER}/linux_amd64"
    wanted = {"opentofu": OPENTOFU, "terraform-provider-openstack": PROVIDER}
    packages = conda.resolve([f"{name}={version}" for name, version in wanted.items()], cache_folder())
    conda.install(
        [package for package in packages if conda.name_of(package) in wanted], tools, str(tools), cache_folder()
    )
    plugins.mkdir(parents=True)
    shutil.copy(max(tools.rglob("terraform-provider-openstack*"), key=lambda file: file.stat().st_size), plugins)
    (folder := scratch / "opentofu").mkdir()
    (folder / "main.tf.json").write_text(cloud_peers.opentofu_configuration(environment, PROVIDER))
    tofu = (tools / "bin/tofu", f"-chdir={folder}")
    run(*tofu, "init", f"-plugin-dir={scratch / 'plugins'}")  # with that option it asks no registry
    # This provider knows Cinder only by its older name in the catalog.
    identity = openstack.connect(**client.clouds()["admin"]).identity
    alias = identity.create_service(name="cinderv3", type="volumev3")
    try:
        url = f"http://127.0.0.1:{PORTS['cinder']}/v3"
        identity.create_endpoint(service_id=alias.id, interface="public", region_id=REGION, url=url)
        return _measure([*tofu, "apply", "-auto-approve"], [*tofu, "destroy", "-auto-approve"])
    finally:
        identity.delete_service(alias)


def compare(scratch: Path) -> Iterator[Comparison]:
    (folder := scratch / "reference").mkdir()
    shutil.copy(REFERENCE, folder)
    environment, was_up = Environment(folder), client.is_up()
    os.environ |= {"OS_CLIENT_CONFIG_FILE": str(folder / "clouds.yaml"), "OS_CLOUD": "lab"}
    try:
        client.up(folder)
        _ours(environment, scratch)  # whoever goes first would pay for the services' first requests
        ours, modules, tofu = (contestant(environment, scratch) for contestant in (_ours, _modules, _opentofu))
    finally:
        if not was_up:
            client.down()
    against_modules = partial(Comparison, peer_name="`openstack.cloud` modules")
    against_tofu = partial(Comparison, peer_name="OpenTofu", at_most=0.5)
    yield against_modules("API calls to create", ours.calls, peer=modules.calls, at_most=0.2, unit="")
    yield against_modules("Cloud, no change", ours.no_change, peer=modules.no_change, at_most=0.1)
    yield against_tofu("Cloud, create", ours.create, peer=tofu.create)
    yield against_tofu("Cloud, no change", ours.no_change, peer=tofu.no_change)
