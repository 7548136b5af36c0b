"""The file's people, clusters, sources and standing transfers, as the transfer service needs them."""

from collections.abc import Mapping
from typing import Any

from dmsctl import people
from dmsctl.environment import Environment
from dmsctl.lab.planning import host_keys_of
from dmsctl.model.certificates import read_certificates
from dmsctl.model.sections.transfers import SshServer
from dmsctl.model.topology import Topology
from dmsctl.services import STREAM_PORTS


def rules(environment: Environment, values: Mapping[str, str]) -> dict[str, Any]:
    topology, platform = environment.topology, environment.platform
    logins = {name: {kind: values[secret]} for name, (kind, secret) in topology.source_secrets.items()}
    return {
        "people": {name: list(account["roles"]) for name, account in people.accounts(topology).items()},
        "services": [
            kind for kind, service in (("hdfs", "namenode"), ("ckan", "ckan")) if service in topology.services
        ],
        "clusters": {
            name: {**_pinned(environment, cluster), "jump": cluster.jump and _pinned(environment, cluster.jump)}
            for name, cluster in platform.hpc.items()
        },
        "sources": {
            name: {
                **source.model_dump(include={"url", "endpoint", "region", "host_key"}),
                "read": source.read or [platform.project],
                "ca": source.ca and read_certificates(environment.folder, source.ca),
                "login": {**({"user": source.user} if source.user else {}), **logins.get(name, {})},
            }
            for name, source in platform.sources.items()
        },
        "standing": {f"standing-{name}": entry.model_dump() for name, entry in platform.transfers.items()},
        "collections": list(topology.collection_paths.values()),
        "has_institution": bool(platform.institution),
        "streams": {
            name: {**stream, "token": values.get(topology.stream_secrets[name], "")}  # a check run may have none yet
            for name, stream in streams(topology).items()
        },
    }


def streams(topology: Topology) -> dict[str, dict[str, Any]]:
    return {
        name: {**stream.model_dump(), "folder": f"{topology.collection_paths[stream.collection]}/{name}", "port": port}
        for (name, stream), port in zip(topology.platform.streams.items(), STREAM_PORTS, strict=False)
    }


def _pinned(environment: Environment, server: SshServer) -> dict[str, Any]:
    return {**server.model_dump(), "host_key": server.host_key or host_keys_of(environment, server.host)}
