"""Bringing an environment's cloud up and down."""

import json
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

from dmsctl.access import close_connections
from dmsctl.cloud import addresses, lock, quota, reach
from dmsctl.cloud.connection import connect
from dmsctl.cloud.networking import Networking, floating_ip
from dmsctl.cloud.resizing import UNCONFIRMED, Resizing, confirm, is_off_and_unconfirmed, wait_until_moved
from dmsctl.cloud.servers import Servers
from dmsctl.cloud.steps import Step, Wave, perform_all, steps_of
from dmsctl.cloud.stock import BOOT, Stock, survey
from dmsctl.cloud.teardown import OF_A_HOST, teardown_waves
from dmsctl.cloud.upkeep import Upkeep
from dmsctl.environment import Environment
from dmsctl.errors import BadInput
from dmsctl.holder import Holder
from dmsctl.model.topology import Host
from dmsctl.secrets import ssh
from dmsctl.secrets.store import SecretStore
from dmsctl.services import TABLE

_MAY_STILL_BOOT = timedelta(minutes=10)

Tell = Callable[[str], None]


def converge(
    environment: Environment,
    check: bool,
    holder: Holder,
    tell: Tell,
    addresses_only: bool = False,
    may_resize: Sequence[str] = (),
) -> dict[str, Any]:
    """A resize is only checked here, and named in the result. It needs the hosts' lock, and so comes later."""
    store, hosts = SecretStore(environment), environment.topology.hosts
    values = store.read()
    ssh.refuse_lockout(environment)
    with connect(environment) as cloud:
        stock = survey(cloud, Stock(environment.id or "new"))

        def decide() -> list[Wave]:
            stock.refuse_doubles()
            (upkeep := Upkeep(cloud, stock, environment)).recognize_unmarked()
            networking = Networking(cloud, stock, environment)
            if addresses_only:
                return networking.address_waves()
            servers = Servers(cloud, stock, environment, lambda host: _user_data(environment, host, values))
            first = servers.first_steps()
            return [
                Wave(list(upkeep.steps())),  # first, since later listings go by the marks
                Wave(first, meanwhile=networking.waves()),
                *servers.waves(bool(first), networking.public_waves()),
            ]

        _refuse_lost_keys(stock, values, store)
        if not (check or addresses_only):  # a killed run may have left a server that is down for its resize
            wait_until_moved(cloud, stock, hosts)
        steps = steps_of(waves := decide())
        resizes = Resizing(cloud, stock, environment).due(may_resize)
        needed = quota.needed_by([*steps, *resizes])
        needed.update({name: amount for name, amount in lock.NEEDS.items() if name in needed})
        usage = quota.compare(needed, quota.free_in(cloud)) if needed else []
        quota.refuse_shortfall(usage)
        if not check:
            guard = lock.locked(cloud, stock, holder, first=not environment.id)
            stock.environment_id = environment.ensure_id()
            if not addresses_only:
                with store.edit(tell) as values:
                    ssh.fill(values, hosts)
            if steps:
                steps = _perform(decide, guard)
            else:  # an earlier run may have left something to wait for
                perform_all(waves)

        found = _addresses(stock, environment)
    addresses.remember(environment, found)
    ssh.lay_out(environment, values, pin=not check)
    servers = {name: server for name, server in stock.ours["server"].items() if _is_up(server)}
    concerned, down = reach.concerned_by(steps, environment), set()
    if check:
        down = {step.host for step in steps if step.resource == "server"} | hosts.keys() - servers.keys()
        down |= reach.cut_off(environment, concerned - down, down)
        servers = {name: server for name, server in servers.items() if name not in down}
    elif concerned:
        close_connections(environment)  # one that was cut would hang for a minute
    return {
        "changes": [step.as_change() for step in steps],
        "quota": usage,
        "not_compared": [
            {"host": name, "resource": "everything", "cause": "The cloud must first let it run and be reached."}
            for name in hosts
            if name in down and name in stock.ours["server"]
        ],
        "absent": [name for name in hosts if name not in servers],
        "to_resize": [resize.host for resize in resizes],
        "half_resized": [name for name, server in servers.items() if server.status == UNCONFIRMED],
        "grown": {step.host: hosts[step.host].entry.volume for step in steps if step.action == "grow"},
        "booting": [name for name, server in servers.items() if name in concerned or _is_young(server)],
        "retired": sorted({key for kind in OF_A_HOST for key in stock.ours[kind]} - hosts.keys()),
    }


def resize(environment: Environment, check: bool, holder: Holder, host: str) -> dict[str, Any]:
    """Give a server the file's flavor, which reboots it. The result has the memory to size its services for."""
    with connect(environment) as cloud:
        resizing = Resizing(cloud, stock := Stock(environment.id or "new"), environment)
        if check:
            survey(cloud, stock, ["server"])
            due = resizing.due([host])
        else:
            with lock.locked(cloud, stock, holder):
                for each in (due := resizing.due([host])):
                    resizing.perform(each)
            addresses.remember(environment, _addresses(stock, environment))
            close_connections(environment)  # also those to other hosts, which may have led through this one
    memory = due[0].memory if due else _memory_of(stock.ours["server"][host])
    return {"changes": [each.as_change() for each in due], "memory": environment.topology.hosts[host].memory or memory}


def confirm_resize(environment: Environment, host: str) -> dict[str, Any]:
    with connect(environment) as cloud:
        confirm(cloud, survey(cloud, Stock(environment.id or "new"), ["server"]).ours["server"][host])
    return {}


def look_up(environment: Environment) -> addresses.Addresses:
    """Get a fresh clone of the folder ready to reach the hosts."""
    with connect(environment) as cloud:
        found = _addresses(survey(cloud, Stock(environment.id or "new"), OF_A_HOST), environment)
    addresses.remember(environment, found)
    ssh.lay_out(environment, SecretStore(environment).read(), pin=False)
    return found


def prune(environment: Environment, check: bool, holder: Holder) -> dict[str, Any]:
    hosts = environment.topology.hosts

    def goes(stock: Stock, kind: str, key: str) -> bool:
        if kind == "security group":
            staying = (port for name, port in stock.ours["port"].items() if name in hosts)
            return not any(stock.ours[kind][key].id in port.security_group_ids for port in staying)
        if kind == "floating IP" and key in hosts:
            unwanted = not hosts[key].entry.public or bool(hosts[key].entry.floating_ip)
            return unwanted and not stock.ours[kind][key].port_id
        return kind in OF_A_HOST and key not in hosts

    return _tear_down(environment, check, holder, goes)


def clear(environment: Environment, check: bool, holder: Holder, host: str) -> dict[str, Any]:
    """Delete a host's server and system disk. The next converge makes new ones around its volume and port."""
    return _tear_down(environment, check, holder, lambda stock, kind, key: kind in ("server", BOOT) and key == host)


def destroy(
    environment: Environment, check: bool, holder: Holder, keep_data: bool = False, break_lock: bool = False
) -> dict[str, Any]:
    for host in environment.topology.hosts.values() if keep_data else ():
        if not host.entry.volume and any(TABLE[part].data for part in host.parts):
            raise BadInput(f"{host.name} has no volume, so its data would go with its server. Nothing was deleted.")
    kept = ("volume", "floating IP") if keep_data else ()
    return _tear_down(environment, check, holder, lambda stock, kind, key: kind not in kept, break_lock)


def _tear_down(
    environment: Environment,
    check: bool,
    holder: Holder,
    unwanted: Callable[[Stock, str, str], bool],
    break_lock: bool = False,
) -> dict[str, Any]:
    if not environment.id:  # nothing is made before the ID is
        return {"changes": []}
    stock, named = Stock(environment.id), {entry.floating_ip for entry in environment.platform.hosts.values()}

    def goes(kind: str, key: str) -> bool:
        if kind == "floating IP":  # one that we reserved may have been adopted since, by this file or another
            address, port = stock.ours[kind][key], stock.ours["port"].get(key)
            if address.floating_ip_address in named or address.port_id not in (None, port and port.id):
                return False
        return unwanted(stock, kind, key)

    with connect(environment) as cloud:
        decide = partial(teardown_waves, cloud, survey(cloud, stock), goes)
        steps = steps_of(decide())
        if not check and (steps or any(map(lock.is_lock, stock.ours["security group"]))):
            steps = _perform(decide, lock.locked(cloud, stock, holder, break_lock))
            addresses.forget(environment)
    return {"changes": [step.as_change() for step in steps]}


def _perform(decide: Callable[[], list[Wave]], guard: AbstractContextManager[None]) -> list[Step]:
    with guard:
        perform_all(waves := decide())
    return steps_of(waves)


def _refuse_lost_keys(stock: Stock, values: dict[str, str], store: SecretStore) -> None:
    for name in {*stock.ours["server"], *stock.ours["volume"]}:
        if ssh.host_key_name(name) not in values:
            raise BadInput(
                f"{name} exists in the cloud, but {store.file} is missing or lacks its keys.\n"
                "  New ones would lock you out. Put the file back from version control."
            )


def _user_data(environment: Environment, host: Host, values: dict[str, str]) -> str:
    # We choose the host's key, so that even the first connection is verified.
    private = values[ssh.host_key_name(host.name)]
    settings = {
        "hostname": host.name,
        "ssh_keys": {"ed25519_private": private, "ed25519_public": ssh.public_key(private)},
        "ssh_authorized_keys": ssh.authorized_keys(environment, values),
        "ssh_pwauth": False,
        "user": {"name": environment.topology.login},  # so that an image with another login works too
        "disable_root": True,
    }
    return f"#cloud-config\n{json.dumps(settings, ensure_ascii=False)}\n"  # YAML knows no surrogate pairs


def _addresses(stock: Stock, environment: Environment) -> addresses.Addresses:
    found = {}
    for name, host in environment.topology.hosts.items():
        port, volume, server = (stock.ours[kind].get(name) for kind in ("port", "volume", "server"))
        public = host.entry.public and floating_ip(stock, host)
        found[name] = {
            "address": port and port.fixed_ips[0]["ip_address"],
            "public_address": public.floating_ip_address if public else None,
            "volume": volume and volume.id,
            "memory": server and _memory_of(server),
        }
    return found


def _memory_of(server: Any) -> int:
    return int(server.get("flavor")["ram"]) << 20


def _is_up(server: Any) -> bool:
    return server.status in ("ACTIVE", "MIGRATING", UNCONFIRMED) and not is_off_and_unconfirmed(server)


def _is_young(server: Any) -> bool:
    """A run that was killed may have left it half-way through its first boot, or the one after a resize."""
    return datetime.now(UTC) - datetime.fromisoformat(server.launched_at).replace(tzinfo=UTC) < _MAY_STILL_BOOT
