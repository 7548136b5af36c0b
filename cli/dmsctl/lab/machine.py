"""One lab host: an overlay on the image, a loop device for its volume, and systemd-nspawn."""

import os
import shutil
import subprocess
import threading
import time
import uuid
from contextlib import ExitStack, suppress
from pathlib import Path

from dmsctl.errors import Failure
from dmsctl.lab import cgroups
from dmsctl.lab.network import Network
from dmsctl.lab.state import APT_PROXY_PORT, CONTROLLER_ADDRESS, VOLUME_DEVICE, Guest, LabFolder
from dmsctl.process import run

_REBOOT = 133  # systemd-nspawn's exit code when the host asks for one


class Machine:
    def __init__(self, lab: LabFolder, name: str, guest: Guest, network: Network) -> None:
        self.lab, self.name, self.guest, self.network = lab, name, guest, network
        self.folder = lab.path / "hosts" / name
        self._cgroup = f"{lab.path.name}/host-{name}"
        self._power: threading.Thread | None = None
        self._nspawn: subprocess.Popen[bytes] | None = None
        self._loop_device: str | None = None

    @property
    def running(self) -> bool:
        return bool(self._power and self._power.is_alive())

    def host_key(self) -> str:
        return (self.folder / "changes/etc/ssh/ssh_host_ed25519_key.pub").read_text().strip()

    def converge(self, guest: Guest, image: Path) -> None:
        if guest.volume and not self.guest.volume:
            self.stop()  # a device can only be handed over at boot
        self.guest = guest
        self._create()
        if guest.volume:
            self._size_volume(guest.volume)
        if not self.running:
            self._power = threading.Thread(target=self._run, args=(image,), daemon=True)
            self._power.start()

    def wait_for_ssh(self) -> None:
        deadline = time.monotonic() + 180
        while self.running and time.monotonic() < deadline:
            with suppress(OSError), self.network.connect(self.guest.address, 22) as ssh:
                if ssh.recv(4) == b"SSH-":
                    return
            time.sleep(0.1)
        raise Failure(f"Lab host {self.name} did not boot.")

    def stop(self) -> None:
        if self._power and self._nspawn:
            self._nspawn.terminate()  # an orderly shutdown
            self._power.join()

    def delete(self) -> None:
        cgroups.kill(self._cgroup)
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _create(self) -> None:
        if self.folder.exists():
            return
        draft = self.folder.with_suffix(".partial")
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
            (draft / "changes" / path).parent.mkdir(parents=True, exist_ok=True)
            (draft / "changes" / path).write_text(content)
        (draft / "changes/root").chmod(0o700)
        make_ssh_key(draft / "changes/etc/ssh/ssh_host_ed25519_key")
        (draft / "work").mkdir()
        (draft / "root").mkdir()
        draft.rename(self.folder)

    def _size_volume(self, size: int) -> None:
        volume = self.folder / "volume"
        volume.touch()
        if volume.stat().st_size < size:
            os.truncate(volume, size)
            if self.running and self._loop_device:
                run("losetup", "--set-capacity", self._loop_device)

    def _run(self, image: Path) -> None:
        while self._boot(image) == _REBOOT:
            pass

    def _boot(self, image: Path) -> int:
        root = self.folder / "root"
        with ExitStack() as cleanup:
            layers = f"lowerdir={image},upperdir={self.folder}/changes,workdir={self.folder}/work"
            run("mount", "-t", "overlay", "overlay", "-o", layers, root)
            cleanup.callback(run, "umount", root)
            cleanup.callback(self.network.unplug, self.guest.address)
            cleanup.callback(cgroups.kill, self._cgroup)
            command = [
                *cgroups.joining(self._cgroup),
                *("systemd-nspawn", "--quiet", "--boot", f"--directory={root}", f"--machine={self.name}"),
                *("--register=no", "--keep-unit", "--console=passive", "--settings=no"),
                *("--resolv-conf=off", "--timezone=off", "--link-journal=no"),
                *("--capability=CAP_NET_ADMIN", "--drop-capability=CAP_SYS_TIME"),  # hosts share our clock
                f"--network-namespace-path={self.network.plug(self.guest.address)}",
            ]
            if self.guest.volume:
                command.append(f"--bind={self._attach_volume(cleanup)}:{VOLUME_DEVICE}")
            settings = {
                "SYSTEMD_NSPAWN_UNIFIED_HIERARCHY": "1",  # Debian 13 boots with no other
                "SYSTEMD_NSPAWN_LOCK": "0",
            }
            self._nspawn = subprocess.Popen(command, env={"PATH": os.environ["PATH"], **settings})
            return self._nspawn.wait()

    def _attach_volume(self, cleanup: ExitStack) -> str:
        self._loop_device = run("losetup", "--find", "--show", "--direct-io=on", self.folder / "volume").strip()
        cleanup.callback(os.close, os.open(self._loop_device, os.O_RDONLY))
        # Detaching a device that is open takes effect at its last close, so a crash frees it too.
        run("losetup", "--detach", self._loop_device)
        return self._loop_device


def make_ssh_key(path: Path) -> None:
    run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "lab", "-f", path)
