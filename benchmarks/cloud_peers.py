"""The reference's servers, volumes and addresses, as the peers describe them."""

import json
from typing import Any

from dmsctl.environment import Environment
from dmsctl.exposure import openings
from dmsctl.model.topology import Host

Rules = dict[str, list[dict[str, Any]]]


def _groups(environment: Environment) -> Rules:
    """Two groups, as one would write them by hand: the peers get fewer than we make."""
    admins = environment.platform.openstack.ssh_from
    web = [opening for opening in openings(["ckan"], True, [], {}) if ":" not in opening["source"]]
    return {"ssh": [{"source": network, "protocol": "tcp", "port": 22} for network in admins], "web": web}


def _rule(opening: dict[str, Any]) -> dict[str, Any]:
    ports = dict.fromkeys(("port_range_min", "port_range_max"), opening["port"])
    return {"protocol": opening["protocol"], "remote_ip_prefix": opening["source"], **ports}


def _gigabytes(host: Host) -> int:
    return (host.entry.volume or 0) >> 30


def modules_playbook(environment: Environment, state: str) -> str:
    cloud, hosts, groups = environment.platform.openstack, environment.topology.hosts, _groups(environment)
    server = {"image": cloud.image, "flavor": cloud.flavor, "network": "peer", "security_groups": list(groups)}
    tasks: list[tuple[str, dict[str, Any]]] = [
        ("network", {"name": "peer"}),
        ("subnet", {"name": "peer", "network": "peer", "cidr": cloud.cidr}),
        ("router", {"name": "peer", "network": cloud.external_network, "interfaces": ["peer"]}),
        *(
            ("security_group", {"name": name, "security_group_rules": [*map(_rule, rules)]})
            for name, rules in groups.items()
        ),
        *(("volume", {"name": name, "size": _gigabytes(host)}) for name, host in hosts.items()),
        *(("server", {"name": name, **server, "auto_ip": False}) for name in hosts),
    ]
    if state == "absent":
        tasks = [
            (module, {"name": options["name"], **({"delete_ips": True} if module == "server" else {})})
            for module, options in reversed(tasks)
        ]
    else:
        tasks += (("server_volume", {"server": name, "volume": name}) for name in hosts)
        public = (name for name, host in hosts.items() if host.entry.public)
        tasks += (("floating_ip", {"server": name, "network": cloud.external_network}) for name in public)
    steps = [{f"openstack.cloud.{module}": {**options, "state": state}} for module, options in tasks]
    return json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": steps}])


def opentofu_configuration(environment: Environment, provider_version: str) -> str:
    cloud, hosts, groups = environment.platform.openstack, environment.topology.hosts, _groups(environment)
    public = [name for name, host in hosts.items() if host.entry.public]

    def of(kind: str, name: str, attribute: str = "id") -> str:
        return f"${{openstack_{kind}.{name}.{attribute}}}"

    server = {
        "image_name": cloud.image,
        "flavor_name": cloud.flavor,
        "network": {"uuid": of("networking_subnet_v2", "peer", "network_id")},
        "security_groups": [of("networking_secgroup_v2", name, "name") for name in groups],
    }
    resources = {
        "networking_network_v2": {"peer": {"name": "peer"}},
        "networking_subnet_v2": {"peer": {"network_id": of("networking_network_v2", "peer"), "cidr": cloud.cidr}},
        "networking_router_v2": {"peer": {"external_network_id": "${data.openstack_networking_network_v2.public.id}"}},
        "networking_router_interface_v2": {
            "peer": {"router_id": of("networking_router_v2", "peer"), "subnet_id": of("networking_subnet_v2", "peer")}
        },
        "networking_secgroup_v2": {name: {"name": name} for name in groups},
        "networking_secgroup_rule_v2": {
            f"{name}-{number}": {
                **_rule(rule),
                "security_group_id": of("networking_secgroup_v2", name),
                "direction": "ingress",
                "ethertype": "IPv4",
            }
            for name, rules in groups.items()
            for number, rule in enumerate(rules)
        },
        "blockstorage_volume_v3": {name: {"name": name, "size": _gigabytes(host)} for name, host in hosts.items()},
        "compute_instance_v2": {name: {"name": name, **server} for name in hosts},
        "compute_volume_attach_v2": {
            name: {"instance_id": of("compute_instance_v2", name), "volume_id": of("blockstorage_volume_v3", name)}
            for name in hosts
        },
        "networking_floatingip_v2": {name: {"pool": cloud.external_network} for name in public},
        "compute_floatingip_associate_v2": {
            name: {
                "floating_ip": of("networking_floatingip_v2", name, "address"),
                "instance_id": of("compute_instance_v2", name),
                "depends_on": ["openstack_networking_router_interface_v2.peer"],
            }
            for name in public
        },
    }
    source = {"source": "peers.test/local/openstack", "version": provider_version}
    return json.dumps(
        {
            "terraform": {"required_providers": {"openstack": source}},
            "data": {"openstack_networking_network_v2": {"public": {"name": cloud.external_network}}},
            "resource": {f"openstack_{kind}": named for kind, named in resources.items()},
        }
    )
