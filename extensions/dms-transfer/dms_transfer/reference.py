"""From the flags of HiDALGO2's data-transfer-cli to places."""

from typing import Any

from dms_transfer.errors import BadInput


def cluster_at(clusters: dict[str, Any], host: str, port: int | None) -> str:
    for name, entry in clusters.items():
        if host.lower() in (name, entry["host"].lower()) and port in (None, entry["port"]):
            return name
    given = f"{host}:{port}" if port else host
    known = ", ".join(f"{entry['host']}:{entry['port']}" for entry in clusters.values()) or "none"
    raise BadInput(f"{given} is not a cluster that the operator has named. There are: {known}.")


def places(source: str, target: str, user: str, cluster: str, to_cluster: bool) -> tuple[str, str]:
    """The target is a folder, and a relative path is in the home."""

    def place(path: str, on_cluster: bool) -> str:
        start, home = (f"hpc:{cluster}", "/~") if on_cluster else ("hdfs:", f"/user/{user}")
        return start + (path if path.startswith("/") else f"{home}/{path.removeprefix('~')}")

    return place(source, not to_cluster), place(f"{target or '.'}/", to_cluster)
