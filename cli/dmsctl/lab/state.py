"""What a lab consists of, and where it is kept."""

import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

LABS = Path(os.environ.get("DMSCTL_LAB_HOME", "/var/lib/dmsctl"))
CACHE = Path(os.environ.get("DMSCTL_LAB_CACHE", "/var/cache/dmsctl"))

NETWORK = "10.213.0.0/16"
CONTROLLER_ADDRESS = "10.213.0.1"
APT_PROXY_PORT = 3142
SITE_PROXY_PORT = 3128
VOLUME_DEVICE = "/dev/disk/by-id/virtio-data"


@dataclass(frozen=True)
class Guest:
    address: str
    volume: int | None
    web_port: int | None
    """The port on this machine's loopback that leads to the host's HTTPS."""


@dataclass(frozen=True)
class Layout:
    environment_id: str | None = None
    suite: str = ""
    guests: dict[str, Guest] = field(default_factory=dict)
    proxy: str | None = None
    """The site's. It is then the only way out."""
    mirrors: list[str] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        guests = {name: Guest(**guest) for name, guest in data["guests"].items()}
        return cls(data["environment_id"], data["suite"], guests, data.get("proxy"), data.get("mirrors", []))


@dataclass(frozen=True)
class LabFolder:
    path: Path

    @property
    def layout_file(self) -> Path:
        return self.path / "layout.json"

    @property
    def control_socket(self) -> Path:
        return self.path / "control"

    @property
    def ssh_key(self) -> Path:
        return self.path / "id_ed25519"

    @property
    def known_hosts(self) -> Path:
        return self.path / "known_hosts"

    @property
    def log(self) -> Path:
        return self.path / "log"

    def layout(self) -> Layout:
        try:
            return Layout.from_json(json.loads(self.layout_file.read_bytes()))
        except FileNotFoundError:
            return Layout()


def all_labs() -> list[LabFolder]:
    return [LabFolder(path) for path in sorted(LABS.glob("*/"))]
