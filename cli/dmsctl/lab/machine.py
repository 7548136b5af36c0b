"""One lab host: an overlay on the image, a loop device for its volume, and systemd-nspawn."""

import os
import shutil
import time
import uuid
from contextlib import ExitStack, suppress
from pathlib import Path

from dmsctl.errors import Failure
from dmsctl.lab.container import Container, attach_loop_device
from dmsctl.lab.network import Network
from dmsctl.lab.state import APT_PROXY_PORT, CONTROLLER_ADDRESS, VOLUME_DEVICE, Guest, LabFolder
from dmsctl.process import run


class Machine:
    def __init__(self, lab: LabFolder, name: str, guest: Guest, network: Network) -> None:
        self.lab, self.name, self.guest, self.network = lab, name, guest, network
        self.folder = lab.path / "hosts" / name
        self._container = Container(name, self.folder, f"{lab.path.name}/host-{name}", self._equip)
        self._loop_device: str | None = None

    @property
    def running(self) -> bool:
        return self._container.running

    def host_key(self) -> str:
        return (self.folder / "changes/etc/ssh/ssh_host_ed25519_key.pub").read_text().strip()

    def converge(self, guest: Guest, image: Path) -> None:
        if guest.volume and not self.guest.volume:
            self._container.shut_down()  # a device can only be handed over at boot
        self.guest = guest
        self._create()
        if guest.volume:
            self._size_volume(guest.volume)
        self._container.start(image)

    def wait_for_ssh(self) -> None:
        deadline = time.monotonic() + 180
        while self.running and time.monotonic() < deadline:
            with suppress(OSError), self.network.connect(self.guest.address, 22) as ssh:
                if ssh.recv(4) == b"SSH-":
                    return
            time.sleep(0.1)
        raise Failure(f"Lab host {self.name} did not boot.")

    def delete(self) -> None:
        self._container.kill()
        shutil.rmtree(self.folder, ignore_errors=True)

    def clear(self) -> None:
        self._container.shut_down(patience=60)
        self._container.kill()
        if (changes := self.folder / "changes").exists():
            shutil.rmtree(draft := changes.with_suffix(".partial"), ignore_errors=True)
            shutil.rmtree(changes.rename(draft))

    def _create(self) -> None:
        if (changes := self.folder / "changes").exists():
            return
        draft = changes.with_suffix(".partial")
        shutil.rmtree(draft, ignore_errors=True)
        files = {
            "etc/hostname": f"{self.name}\n",
            "etc/hosts": f"127.0.0.1 localhost\n::1 localhost\n127.0.1.1 {self.name}\n",
            "etc/resolv.conf": "",
            "etc/machine-id": f"{uuid.uuid4().hex}\n",
            "etc/apt/apt.conf.d/90lab": f'Acquire::http::Proxy "http://{CONTROLLER_ADDRESS}:{APT_PROXY_PORT}";\n',
            "etc/ssh/sshd_config.d/lab.conf": "HostKey /etc/ssh/ssh_host_ed25519_key\nPasswordAuthentication no\n",
            "root/.ssh/authorized_keys": self.lab.ssh_key.with_suffix(".pub").read_text(),
        }
        for path, content in files.items():
            (draft / path).parent.mkdir(parents=True, exist_ok=True)
            (draft / path).write_text(content)
        (draft / "root").chmod(0o700)
        make_ssh_key(draft / "etc/ssh/ssh_host_ed25519_key")
        draft.rename(changes)

    def _size_volume(self, size: int) -> None:
        volume = self.folder / "volume"
        volume.touch()
        if volume.stat().st_size < size:
            os.truncate(volume, size)
            if self.running and self._loop_device:
                run("losetup", "--set-capacity", self._loop_device)

    def _equip(self, cleanup: ExitStack) -> list[str]:
        cleanup.callback(self.network.unplug, self.guest.address)
        options = [f"--network-namespace-path={self.network.plug(self.guest.address)}"]
        if self.guest.volume:
            self._loop_device = attach_loop_device(self.folder / "volume", cleanup)
            options.append(f"--bind={self._loop_device}:{VOLUME_DEVICE}")
        return options


def make_ssh_key(path: Path) -> None:
    run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "lab", "-f", path)
