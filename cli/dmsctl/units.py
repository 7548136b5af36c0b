"""From a role's short description of a unit to a whole, sandboxed one."""

from collections.abc import Mapping
from typing import Any

from dmsctl.formats import unit_file
from dmsctl.services import DATA_ROOT

_DAEMON = {"Type": "exec", "Restart": "always", "RestartSec": 3, "LimitNOFILE": 65536}
_SANDBOX = {
    "UMask": "0027",
    "NoNewPrivileges": True,
    "CapabilityBoundingSet": "",
    "ProtectSystem": "strict",
    "ProtectHome": True,
    "PrivateTmp": True,
    "PrivateDevices": True,
    "ProtectControlGroups": True,
    "ProtectKernelModules": True,
    "ProtectKernelTunables": True,
    "RestrictAddressFamilies": "AF_UNIX AF_INET AF_INET6 AF_NETLINK",
    "RestrictNamespaces": True,
    "LockPersonality": True,
}
_RECORD = 'record=$1; shift; sha256sum -- "$@" > "$record"; true'


def unit_path(name: str) -> str:
    return f"/etc/systemd/system/{name}.service"


def record_path(name: str) -> str:
    return f"/run/dms-started-{name}"


def render_unit(name: str, description: Mapping[str, Any], reads: list[str], has_volume: bool) -> str:
    own: dict[str, Any] = {
        key: _commands(value) if key.startswith("Exec") else value for key, value in description["service"].items()
    }
    one_shot = own.get("Type") == "oneshot"
    service: dict[str, Any] = {"RemainAfterExit": True, **own} if one_shot else {**_DAEMON, **_SANDBOX, **own}
    service["SyslogIdentifier"] = name

    # The unit itself notes what it started with, so the note is right after any start, a reboot's too.
    note = ["+/bin/sh", "-c", f"umask 077; {_RECORD}", "sh", record_path(name), *reads]
    moment = "ExecStartPost" if one_shot else "ExecStartPre"
    service[moment] = [*service.get(moment, []), note]
    if "ExecReload" in service:
        service["ExecReload"] = [*service["ExecReload"], note]

    unit: dict[str, Any] = {"Description": description["description"]}
    after = list(description.get("after", []))
    if not one_shot:
        unit |= {"Wants": "network-online.target", "StartLimitIntervalSec": 0}
        after += ["network-online.target", "dms-names.service", "dms-firewall.service"]
    if after:
        unit["After"] = " ".join(after)
    if has_volume and any(path.startswith(DATA_ROOT) for path in own.get("ReadWritePaths", [])):
        unit |= {"RequiresMountsFor": DATA_ROOT, "AssertPathIsMountPoint": DATA_ROOT}
    return unit_file({"Unit": unit, "Service": service, "Install": {"WantedBy": "multi-user.target"}})


def _commands(value: list[Any]) -> list[list[Any]]:
    return value if isinstance(value[0], list) else [value]
