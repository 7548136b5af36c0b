"""The policies that Ranger's plugin has, on the NameNode's host."""

from __future__ import annotations

import json
import re
import socket
import time
from pathlib import Path
from typing import Any

from .clients import curl
from .process import Refusal

_HOME = Path("/srv/dms/ranger-plugin")
CACHE = _HOME / "hdfs_hdfs.json"
IN_FORCE = _HOME / "in-force"
"""On the volume, so that a rebuilt NameNode never starts without the plugin."""
# ACLs do what the first two do, and Ranger makes the last by itself.
_NOT_THE_ADMINS = {"dms leavers", "dms backup snapshots", "EXPIRES_ON"}


def cached() -> dict[str, Any]:
    try:
        return dict(json.loads(CACHE.read_bytes()))
    except (FileNotFoundError, ValueError):  # the plugin writes it in place
        return {}


def denials(known: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the admins' policies that keep somebody out."""
    sections = (known, known.get("tagPolicies") or {}, *(known.get("securityZones") or {}).values())
    return [
        policy
        for section in sections
        for policy in section.get("policies") or []
        if (policy.get("denyPolicyItems") or policy.get("isDenyAllElse")) and policy["name"] not in _NOT_THE_ADMINS
    ]


def closed_paths() -> list[str] | None:
    """Return patterns for all that a collection's reader may be kept from, or None if the policies are not known."""
    if not IN_FORCE.exists():
        return []
    if "policyVersion" not in (known := cached()):
        return None
    # In a zone, the collections' own policies do not hold.
    zones = (known.get("securityZones") or {}).values()
    paths = [path for zone in zones for resource in zone["resources"] for path in resource["path"]]
    for policy in denials(known):
        denied = {access["type"] for item in policy.get("denyPolicyItems") or [] for access in item["accesses"]}
        if denied != {"write"} or policy.get("isDenyAllElse"):
            for resources in (policy["resources"], *(policy.get("additionalResources") or [])):
                listed = resources.get("path")  # a tag's policy names none
                paths += listed["values"] if listed and not listed.get("isExcludes") else ["*"]
    patterns = {re.sub(r"\$?\{.*\}", "*", path).rstrip("/") for path in paths}  # such as {USER}
    return sorted({*patterns, *(f"{pattern}/*" for pattern in patterns)})


def download(url: str, known_version: int = -1) -> str:
    """Return nothing if that version is the newest."""
    query = f"lastKnownVersion={known_version}&pluginId=dmsctl@{socket.gethostname()}-hdfs"
    return curl(
        f"{url}/service/plugins/secure/policies/download/hdfs?{query}", "--config", "/etc/ranger-plugin/curl.conf"
    )


def wait_until_current(url: str, seconds: int) -> None:
    deadline = time.monotonic() + seconds
    while newer := download(url, version := cached().get("policyVersion", -1)):
        if time.monotonic() > deadline:
            has = f"version {version} of the policies" if version >= 0 else "no policies"
            raise Refusal(f"The NameNode has {has}, and Ranger has version {json.loads(newer)['policyVersion']}.")
        time.sleep(0.5)
