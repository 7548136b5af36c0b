"""How the controller reaches the hosts. This is all that differs between providers once hosts exist."""

import shlex
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

from dmsctl.cloud import addresses
from dmsctl.environment import Environment
from dmsctl.errors import Failure
from dmsctl.lab import dial
from dmsctl.lab.planning import lab_of, wanted_layout
from dmsctl.lab.state import CONTROLLER_ADDRESS, VOLUME_DEVICE
lazy from dmsctl.cloud.lifecycle import look_up
lazy from dmsctl.secrets import ssh

_CONTROL_FOLDER = Path("~/.ansible/cp")
_ALWAYS = [
    ("StrictHostKeyChecking", "yes"),
    ("BatchMode", "yes"),
    ("ConnectTimeout", "15"),
    ("ServerAliveInterval", "10"),
    ("ServerAliveCountMax", "6"),
]

Options = list[tuple[str, str]]


@dataclass(frozen=True)
class Endpoint:
    address: str | None
    """Where the other hosts reach it. A cloud host has none until it is made."""
    ssh_address: str | None
    device: str | None
    browser_port: int | None = None
    public_address: str | None = None
    memory: int | None = None
    jump_host: str | None = None
    options: Options = field(default_factory=list)


@dataclass(frozen=True)
class Access:
    user: str
    port: int
    options: Options
    admin_networks: list[str]
    hosts: dict[str, Endpoint]
    config_file: Path | None = None
    """The folder's own ssh_config, which takes the place of the user's."""
    guards_ssh: bool = True
    """Whether a host's own firewall limits SSH. In a cloud it must not: only the API can let a moved admin back in."""
    site_jump: list[str] = field(default_factory=list)
    """The ssh call to the site's jump host."""

    def ssh_arguments(self, host: str) -> list[str]:
        config = ["-F", str(self.config_file)] if self.config_file else []
        return [*config, *(word for name, value in self._options(host) for word in ("-o", f"{name}={value}"))]

    def ssh_config(self, control_path: str) -> str:
        """Return the same as a configuration file in which hosts go by their names."""
        lines = [f"User {self.user}", f"Port {self.port}", f"ControlPath {control_path}"]
        for host in self.hosts:
            options = [("HostName", self._address(host)), *self._options(host)]
            lines += [f"Host {host}", *(f"  {name} {value}" for name, value in options)]
        # `Match final` reads the other file under the host's address, as Ansible's ssh sees it.
        return "\n".join([*lines, "Match final all", f'Include "{self.config_file or "~/.ssh/config"}"', ""])

    def root_command(self, host: str, command: str | None, *flags: str) -> list[str]:
        """Return the ssh call that runs a shell command, or a login shell, as root."""
        if self.user != "root":
            command = f"sudo -n -H sh -c {shlex.quote(command)}" if command else "sudo -i"
        return [*self._ssh(host, *flags), *([command] if command else [])]

    def _ssh(self, host: str, *flags: str) -> list[str]:
        target = ["-l", self.user, "-p", str(self.port), self._address(host)]
        return ["ssh", *self.ssh_arguments(host), "-o", "LogLevel=ERROR", *flags, *target]

    def _address(self, host: str) -> str:
        if not (address := self.hosts[host].ssh_address):
            raise Failure(f"{host} does not exist yet.\n  dmsctl apply makes it.")
        return address

    def _options(self, host: str) -> Options:
        endpoint = self.hosts[host]
        options = [*endpoint.options, *self.options, *_ALWAYS]
        if endpoint.jump_host:  # ProxyJump would not pass our keys and known hosts on to the first hop
            jump = self._ssh(endpoint.jump_host, "-W", f"{endpoint.address}:{self.port}")
        elif self.site_jump:
            jump = [*self.site_jump[:-1], "-W", f"[{endpoint.ssh_address}]:{self.port}", self.site_jump[-1]]
        else:
            return options
        return [*options, ("ProxyCommand", shlex.join(jump).replace("%", "%%"))]


def jump_command(environment: Environment) -> list[str]:
    """The account there is the operator's own, so their keys and their ssh_config count."""
    if not (jump := environment.platform.site.jump_host):
        return []
    folder, config = environment.folder.resolve(), _own_config(environment)
    options = [
        ("UserKnownHostsFile", f"{_path(folder / 'known_hosts')} ~/.ssh/known_hosts"),
        ("LogLevel", "ERROR"),
        *_ALWAYS,
    ]
    options += [("IdentityFile", _path(folder / Path(jump.identity_file).expanduser()))] if jump.identity_file else []
    options += [("User", jump.user)] if jump.user else []
    words = (word for name, value in options for word in ("-o", f"{name}={value}"))
    return ["ssh", *(["-F", str(config)] if config else []), *words, "-p", str(jump.port), jump.host]


def access_to(environment: Environment) -> Access:
    return {"lab": _lab, "static": _static, "openstack": _openstack}[environment.platform.provider](environment)


def _lab(environment: Environment) -> Access:
    lab = lab_of(environment)
    proxy = shlex.join([sys.executable, "-IS", dial.__file__, str(lab.control_socket)]).replace("%", "%%")
    options = [
        ("ProxyCommand", f"{proxy} %h %p"),
        ("ProxyUseFdpass", "yes"),
        # The defaults take three times the processor, and nothing leaves this machine.
        ("KexAlgorithms", "curve25519-sha256"),
        ("Ciphers", "aes128-gcm@openssh.com"),
        ("IdentityFile", _path(lab.ssh_key)),
        ("IdentitiesOnly", "yes"),
        ("UserKnownHostsFile", _path(lab.known_hosts)),
    ]
    hosts = {
        name: Endpoint(guest.address, guest.address, VOLUME_DEVICE if guest.volume else None, guest.web_port)
        for name, guest in wanted_layout(environment, lab).guests.items()
    }
    return Access("root", 22, options, [CONTROLLER_ADDRESS], hosts)


def _static(environment: Environment) -> Access:
    static, folder = environment.platform.static, environment.folder.resolve()
    options = [("UserKnownHostsFile", f"{_path(folder / 'known_hosts')} ~/.ssh/known_hosts")]
    if static.identity_file:
        options += [
            ("IdentityFile", _path(folder / Path(static.identity_file).expanduser())),
            ("IdentitiesOnly", "yes"),
        ]
    hosts = {
        name: Endpoint(entry.address, entry.ssh_address or entry.address, entry.device)
        for name, entry in environment.platform.hosts.items()
    }
    return Access(
        static.user,
        static.port,
        options,
        static.ssh_from,
        hosts,
        _own_config(environment),
        site_jump=jump_command(environment),
    )


def _openstack(environment: Environment) -> Access:
    known, topology = _cloud_addresses(environment), environment.topology
    needed = ("public_address", "address", "memory")  # the last one says that its server exists
    gateway = next((name for name in topology.hosts if all(map(known.get(name, {}).get, needed))), None)
    hosts = {}
    for name, host in topology.hosts.items():
        found = known.get(name, {})
        # The disk's name has the start of the volume's ID, after a prefix that depends on the bus.
        device = f"/dev/disk/by-id/*{(found.get('volume') or 'new-volume')[:20]}*"
        hosts[name] = Endpoint(
            address=found.get("address"),
            ssh_address=found.get("address") and (found["public_address"] or found["address"]),
            device=device if host.entry.volume or found.get("volume") else None,
            public_address=found.get("public_address"),
            memory=found.get("memory"),
            jump_host=gateway if found.get("address") and not found["public_address"] else None,
            options=[("HostKeyAlias", name)],
        )
    keys = ssh.keys_to_offer(environment)
    options = [
        *(("IdentityFile", _path(key)) for key in keys),
        ("IdentitiesOnly", "no" if environment.platform.operators else "yes"),
        ("UserKnownHostsFile", _path(environment.folder.resolve() / "known_hosts")),
        ("UpdateHostKeys", "no"),
    ]
    admins = environment.platform.openstack.ssh_from
    return Access(
        topology.login,
        22,
        options,
        admins,
        hosts,
        _own_config(environment),
        guards_ssh=False,
        site_jump=jump_command(environment),
    )


def _cloud_addresses(environment: Environment) -> addresses.Addresses:
    known = addresses.recall(environment) if environment.id else {}
    if known is None or (environment.id and environment.topology.hosts.keys() - known.keys()):
        return look_up(environment)
    return known


def _own_config(environment: Environment) -> Path | None:
    return file if (file := environment.folder.resolve() / "ssh_config").exists() else None


def _path(path: Path) -> str:
    return '"' + str(path).replace("%", "%%").replace("\\", "\\\\").replace('"', '\\"') + '"'


def control_path(environment: Environment) -> str:
    """Name Ansible's shared connections after the environment: two of them may use the same addresses."""
    return f"{_CONTROL_FOLDER}/{environment.place}-%C"


def close_connections(environment: Environment) -> None:
    for connection in _CONTROL_FOLDER.expanduser().glob(f"{environment.place}-*"):
        subprocess.run(["ssh", "-F", "none", "-S", connection, "-O", "exit", "host"], capture_output=True)
        connection.unlink(missing_ok=True)
