"""Packages from conda-forge, through rattler and its mirror settings."""

import asyncio
import os
from pathlib import Path
from typing import Any

from dmsctl.errors import Failure

_GLIBC = "2.35"  # Ubuntu 22.04, the oldest host


def _channel_and_client() -> tuple[Any, Any]:
    import rattler  # slow to import, and a run that changes nothing does not need it

    alias = os.environ.get("CONDA_CHANNEL_ALIAS")
    channel = rattler.Channel("conda-forge", rattler.ChannelConfig(alias) if alias else None)
    return channel, rattler.Client.from_config(rattler.Config.load_from_default_locations("dmsctl"))


def resolve(specs: list[str], cache: Path) -> list[dict[str, Any]]:
    import rattler

    channel, client = _channel_and_client()
    system = [
        rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0"))
        for name, version in (("__glibc", _GLIBC), ("__linux", "5.15"), ("__unix", "0"))
    ]
    gateway = rattler.Gateway(cache / "repodata", client=client)
    try:
        records = asyncio.run(
            rattler.solve([channel], specs, gateway, platforms=["linux-64", "noarch"], virtual_packages=system)
        )
    except Exception as error:  # rattler's errors share no base class
        raise Failure(f"conda-forge cannot provide {', '.join(specs)}: {error}") from None
    return [
        {"file": f"{record.subdir}/{record.file_name}", "sha256": (record.sha256 or b"").hex()}
        for record in sorted(records, key=lambda record: record.file_name)
    ]


def name_of(package: dict[str, Any]) -> str:
    return Path(package["file"]).name.rsplit("-", 2)[0]


def install(packages: list[dict[str, Any]], target: Path, prefix: str, cache: Path) -> None:
    import rattler

    channel, client = _channel_and_client()
    records = []
    for package in packages:
        subdir, file = package["file"].split("/")
        name, version, build = file.removesuffix(".conda").removesuffix(".tar.bz2").rsplit("-", 2)
        digest = bytes.fromhex(package["sha256"])
        record = rattler.PackageRecord(name, version, rattler.BuildString(build), 0, subdir, sha256=digest)
        records.append(rattler.RepoDataRecord(record, file, channel.base_url + package["file"], channel.base_url))
    try:
        asyncio.run(
            rattler.install(
                records,
                target,
                cache / "conda",
                client=client,
                show_progress=False,
                alternative_target_prefix=prefix,
            )
        )
    except Exception as error:
        raise Failure(f"conda-forge did not deliver: {error}") from None
