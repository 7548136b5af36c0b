"""Quota needed against quota free, so that a run never stops half-way for lack of it."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from dmsctl.cloud.connection import Cloud, in_parallel
from dmsctl.cloud.resizing import Resize
from dmsctl.cloud.steps import Step
from dmsctl.errors import Failure

_NETWORK = {
    "network": "networks",
    "subnet": "subnets",
    "router": "routers",
    "port": "ports",
    "floating IP": "floating_ips",
    "security group": "security_groups",
    "security group rule": "security_group_rules",
}


def needed_by(steps: Iterable[Step | Resize]) -> Counter[str]:
    return sum((Counter(step.needs) for step in steps), Counter())


def free_in(cloud: Cloud) -> dict[str, int | None]:
    """None stands for no limit."""
    compute, storage, network = in_parallel(
        lambda: cloud.compute.get_limits().absolute,
        lambda: _storage_usage(cloud),
        lambda: cloud.network.get_quota(cloud.current_project_id, details=True),
    )
    limits = {
        "server": (compute.instances, compute.instances_used),
        "vCPU": (compute.total_cores, compute.total_cores_used),
        "memory MB": (compute.total_ram, compute.total_ram_used),
        "server group": (compute.server_groups, compute.server_groups_used),
        **{name: (usage["limit"], usage["in_use"] + usage["reserved"]) for name, usage in storage.items()},
        **{
            name: (usage["limit"], usage["used"] + usage["reserved"])
            for name, key in _NETWORK.items()
            if (usage := network[key])
        },
    }
    return {name: None if limit < 0 else limit - used for name, (limit, used) in limits.items()}


def _storage_usage(cloud: Cloud) -> dict[str, dict[str, int]]:
    # The SDK's QuotaSet drops the quotas of volume types, such as gigabytes_fast.
    reply = cloud.block_storage.get(f"/os-quota-sets/{cloud.current_project_id}?usage=True", raise_exc=True)
    names = {"volumes": "volume", "gigabytes": "volume GB"}
    return {
        f"{volume_type} {names[kind]}".strip(): usage
        for key, usage in reply.json()["quota_set"].items()
        for kind, _, volume_type in [key.partition("_")]
        if kind in names
    }


def compare(needed: Mapping[str, int], free: Mapping[str, int | None]) -> list[dict[str, Any]]:
    return [{"resource": name, "needed": amount, "free": free.get(name)} for name, amount in needed.items()]


def refuse_shortfall(rows: list[dict[str, Any]]) -> None:
    if short := [row for row in rows if row["free"] is not None and row["needed"] > row["free"]]:
        lines = (f"  {row['resource']}: {row['needed']} needed, {row['free']} free" for row in short)
        raise Failure("\n".join(["The project's quota is too small, so nothing was made.", *lines]))
