"""How the controller reaches the hosts. This is all that differs between providers once hosts exist."""

import hashlib
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from dmsctl.environment import Environment
from dmsctl.lab import dial
from dmsctl.lab.planning import lab_of, wanted_layout
from dmsctl.lab.state import CONTROLLER_ADDRESS, VOLUME_DEVICE

_CONTROL_FOLDER = Path("~/.ansible/cp")
_ALWAYS = {
    "StrictHostKeyChecking": "yes",
    "BatchMode": "yes",
    "ConnectTimeout": "15",
    "ServerAliveInterval": "10",
    "ServerAliveCountMax": "6",
}


@dataclass(frozen=True)
class Endpoint:
    address: str
    ssh_address: str
    device: str | None
    browser_port: int | None = None


@dataclass(frozen=True)
class Access:
    user: str
    port: int
    options: dict[str, str]
    admin_networks: list[str]
    hosts: dict[str, Endpoint]

    def ssh_arguments(self) -> list[str]:
        return [word for name, value in {**self.options, **_ALWAYS}.items() for word in ("-o", f"{name}={value}")]

    def ssh_config(self, control_path: str) -> str:
        """Return the same as a configuration file in which hosts go by their names."""
        shared = {**self.options, **_ALWAYS, "User": self.user, "Port": self.port, "ControlPath": control_path}
        lines = [f"{name} {value}" for name, value in shared.items()]
        lines += (f"Host {name}\n  HostName {endpoint.ssh_address}" for name, endpoint in self.hosts.items())
        # `Match final` reads the user's file again under the host's address, as Ansible's ssh sees it.
        return "\n".join([*lines, "Match final all", "Include ~/.ssh/config", ""])

    def root_command(self, host: str, command: str | None, *flags: str) -> list[str]:
        """Return the ssh call that runs a shell command, or a login shell, as root."""
        if self.user != "root":
            command = f"sudo -n -H sh -c {shlex.quote(command)}" if command else "sudo -i"
        target = ["-l", self.user, "-p", str(self.port), self.hosts[host].ssh_address]
        return [
            "ssh",
            *self.ssh_arguments(),
            "-o",
            "LogLevel=ERROR",
            *flags,
            *target,
            *([command] if command else []),
        ]


def access_to(environment: Environment) -> Access:
    return _lab(environment) if environment.platform.provider == "lab" else _static(environment)


def _lab(environment: Environment) -> Access:
    lab = lab_of(environment)
    proxy = shlex.join([sys.executable, "-IS", dial.__file__, str(lab.control_socket)]).replace("%", "%%")
    options = {
        "ProxyCommand": f"{proxy} %h %p",
        "ProxyUseFdpass": "yes",
        "IdentityFile": _path(lab.ssh_key),
        "IdentitiesOnly": "yes",
        "UserKnownHostsFile": _path(lab.known_hosts),
    }
    hosts = {
        name: Endpoint(guest.address, guest.address, VOLUME_DEVICE if guest.volume else None, guest.web_port)
        for name, guest in wanted_layout(environment, lab).guests.items()
    }
    return Access("root", 22, options, [CONTROLLER_ADDRESS], hosts)


def _static(environment: Environment) -> Access:
    static, folder = environment.platform.static, environment.folder.resolve()
    options = {"UserKnownHostsFile": f"{_path(folder / 'known_hosts')} ~/.ssh/known_hosts"}
    if static.identity_file:
        options |= {
            "IdentityFile": _path(folder / Path(static.identity_file).expanduser()),
            "IdentitiesOnly": "yes",
        }
    hosts = {
        name: Endpoint(entry.address, entry.ssh_address or entry.address, entry.device)
        for name, entry in environment.platform.hosts.items()
        if entry.address
    }
    return Access(static.user, static.port, options, static.ssh_from, hosts)


def _path(path: Path) -> str:
    return '"' + str(path).replace("%", "%%").replace("\\", "\\\\").replace('"', '\\"') + '"'


def control_path(environment: Environment) -> str:
    """Name Ansible's shared connections after the environment: two of them may use the same addresses."""
    return f"{_CONTROL_FOLDER}/{_control_prefix(environment)}-%C"


def close_connections(environment: Environment) -> None:
    for connection in _CONTROL_FOLDER.expanduser().glob(f"{_control_prefix(environment)}-*"):
        subprocess.run(["ssh", "-F", "none", "-S", connection, "-O", "exit", "host"], capture_output=True)
        connection.unlink(missing_ok=True)


def _control_prefix(environment: Environment) -> str:
    return hashlib.sha256(bytes(environment.folder.resolve())).hexdigest()[:8]
