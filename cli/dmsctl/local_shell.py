"""`dmsctl exec`: a program on this machine, with the environment's names, CA and Kerberos realm."""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import NoReturn

from dmsctl import enter, site_network
from dmsctl.atomic import write_atomically
from dmsctl.cloud.credentials import credential_variables
from dmsctl.dns import resolves
from dmsctl.environment import Environment
from dmsctl.formats import krb5_conf
from dmsctl.inventory import Inventory
from dmsctl.lab.client import supervisor_pid
from dmsctl.lab.network import HUB, NAMESPACES
from dmsctl.lab.planning import lab_of
from dmsctl.root import module_as_root
from dmsctl.secrets.store import SecretStore


def forget(environment: Environment) -> None:
    shutil.rmtree(environment.scratch, ignore_errors=True)


def replace_process(environment: Environment, command: list[str]) -> NoReturn:
    folder = environment.scratch
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if environment.platform.provider != "lab":  # from inside a lab, the site's proxy cannot be reached
        site_network.adopt(environment)
    inventory = Inventory(environment)
    endpoints = {name: inventory.access.hosts[name] for name in inventory.members}
    members = [
        {"names": member["names"], "address": endpoints[name].public_address or member["address"]}
        for name, member in inventory.members.items()
    ]
    names = [name for member in members for name in member["names"]]
    variables = {**os.environ, **_variables(environment, folder, names)}

    if "nifi" in environment.topology.services:
        variables["DMS_TRANSFER_URL"] = inventory.web.url("nifi")
        variables["PATH"] = os.pathsep.join([*os.get_exec_path(), str(Path(sys.executable).parent)])

    network = None
    if environment.platform.provider == "lab":
        # A lab's addresses mean something else outside it, so its names exist only while it runs.
        if not (supervisor := supervisor_pid(lab_of(environment))):
            enter.become(command, variables)
        network = f"/proc/{supervisor}/root{NAMESPACES / HUB}"
    elif all(resolves(member["names"][0], member["address"]) for member in members):
        enter.become(command, variables)

    lines = "".join(f"{member['address']} {' '.join(member['names'])}\n" for member in members)
    write_atomically(folder / "hosts", lines.encode() + Path("/etc/hosts").read_bytes())
    request = enter.Request(
        command, variables, network, str(folder / "hosts"), os.getuid(), os.getgid(), os.getgroups()
    )
    # In a file, since sudo passes on no variables and a command line is public.
    with tempfile.NamedTemporaryFile("w", dir=folder, delete=False) as file:
        json.dump(request, file)
    entering = module_as_root(enter.__name__, file.name)
    os.execvp(entering[0], entering)


def _variables(environment: Environment, folder: Path, names: list[str]) -> dict[str, str]:
    direct = ",".join(filter(None, (os.environ.get("no_proxy"), *names)))
    variables = {"DMSCTL_ENV": str(environment.folder.resolve()), "no_proxy": direct, "NO_PROXY": direct}
    if environment.platform.provider == "openstack":
        variables |= credential_variables(environment)
    if added := site_network.authorities(environment) + SecretStore(environment).read().get("ca/certificate", ""):
        trusted = site_network.system_authorities().removesuffix(f"\n{added}".encode())
        write_atomically(folder / "ca.pem", trusted + f"\n{added}".encode())
        variables |= dict.fromkeys(site_network.CA_VARIABLES, str(folder / "ca.pem"))
    for kdc in environment.topology.running("kerberos"):
        realm = krb5_conf(environment.topology.realm, environment.platform.domain, kdc.fqdn)
        write_atomically(folder / "krb5.conf", realm.encode())
        # Tickets last from one exec to the next, and stay apart from the user's others.
        tickets = os.environ.get("KRB5CCNAME") or f"FILE:{folder}/tickets"
        variables |= {"KRB5_CONFIG": str(folder / "krb5.conf"), "KRB5CCNAME": tickets}
    return variables
