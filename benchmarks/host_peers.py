"""A platform's packages, accounts, folders, files and units, as ordinary Ansible tasks and as pyinfra's operations.

The peers have less to do than we have: their files are rendered already, they ask no service for its health unless they
have restarted it, and they leave out all that lives behind an API.
"""

import base64
import json
import shlex
import subprocess
from pathlib import Path
from typing import Any

from dmsctl.environment import Environment
from dmsctl.inventory import Inventory
from dmsctl.lab.planning import lab_of

Resources = dict[str, Any]

_LISTER = Path(__file__).with_name("list_resources.py")
_DEPLOY = Path(__file__).with_name("pyinfra_deploy.py")
_PROBES = {
    "ckan-web": "curl -sf --unix-socket /run/ckan/http.sock 'http://localhost/api/3/action/package_search?rows=0'",
    "ckan-worker": "redis-cli -s /run/redis/redis.sock pubsub channels 'rq:pubsub:*' | grep -q .",
}
_WAIT = "until {}; do sleep 0.2; done"
_READY = {unit: shlex.join(["timeout", "300", "sh", "-c", _WAIT.format(probe)]) for unit, probe in _PROBES.items()}


def write_inputs(environment: Environment, folder: Path) -> int:
    """Describe the hosts as they are now, and return the number of resources."""
    inventory, lab = Inventory(environment), lab_of(environment)
    found = {name: _resources(inventory, name, folder / "files" / name) for name in environment.topology.hosts}
    addresses = {name: inventory.access.hosts[name].address for name in found}

    for name, resources in found.items():
        (folder / f"{name}.yml").write_text(json.dumps(_tasks(resources)))
    play = {
        "hosts": "all",
        "gather_facts": False,
        "tasks": [{"include_tasks": "{{ inventory_hostname }}.yml"}],
        "handlers": _handlers({unit for resources in found.values() for unit in resources["units"]}),
    }
    (folder / "site.yml").write_text(json.dumps([play]))
    login = {
        "ansible_user": "root",
        "ansible_python_interpreter": "/usr/bin/python3",
        "ansible_ssh_private_key_file": str(lab.ssh_key),
        "ansible_ssh_common_args": f"-o UserKnownHostsFile={lab.known_hosts}",
    }
    hosts = {name: {"ansible_host": address} for name, address in addresses.items()}
    (folder / "hosts.json").write_text(json.dumps({"all": {"hosts": hosts, "vars": login}}))
    (folder / "ansible.cfg").write_text("[defaults]\nforks = 50\ntimeout = 60\n[connection]\npipelining = true\n")

    login = {"ssh_user": "root", "ssh_key": str(lab.ssh_key), "ssh_known_hosts_file": str(lab.known_hosts)}
    listed = [(name, {"ssh_hostname": addresses[name], **login, **found[name], "ready": _READY}) for name in found]
    (folder / "inventory.py").write_text(f"hosts = {listed!r}\n")
    (folder / "deploy.py").write_text(_DEPLOY.read_text())
    return sum(len(entries) for resources in found.values() for entries in resources.values())


def _resources(inventory: Inventory, host: str, sources: Path) -> Resources:
    command = inventory.access.root_command(host, "python3 -")
    resources: Resources = json.loads(subprocess.check_output(command, input=_LISTER.read_bytes()))
    for file in resources["files"]:
        (source := sources / file["path"].lstrip("/")).parent.mkdir(parents=True, exist_ok=True)
        source.write_bytes(base64.b64decode(file.pop("content")))
        file["source"] = str(source)
    return {**resources, "packages": inventory.variables(inventory.topology.hosts[host])["dms_host"]["packages"]}


def _tasks(resources: Resources) -> list[dict[str, Any]]:
    def access(entry: dict[str, str]) -> dict[str, str]:
        return {key: entry[key] for key in ("owner", "group", "mode")}

    return [
        {"apt": {"name": resources["packages"]}},
        *({"user": {"name": name, "system": True, "create_home": False}} for name in resources["accounts"]),
        *({"file": {**entry, "state": "directory"}} for entry in resources["directories"]),
        *(
            {
                "copy": {"src": file["source"], "dest": file["path"], **access(file)},
                "notify": [unit for unit, reads in resources["units"].items() if file["path"] in reads],
            }
            for file in resources["files"]
        ),
        *({"file": {"path": path, "src": target, "state": "link"}} for path, target in resources["links"].items()),
        *({"systemd_service": {"name": unit, "state": "started", "enabled": True}} for unit in resources["units"]),
    ]


def _handlers(units: set[str]) -> list[dict[str, Any]]:
    return [
        *({"listen": unit, "systemd_service": {"name": unit, "state": "restarted"}} for unit in sorted(units)),
        *({"listen": unit, "shell": command} for unit, command in _READY.items()),
    ]
