"""The policies that Ranger's plugin has, on the NameNode's host."""

from __future__ import annotations

import json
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


def cached() -> dict[str, Any]:
    try:
        return dict(json.loads(CACHE.read_bytes()))
    except (FileNotFoundError, ValueError):  # the plugin writes it in place
        return {}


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
