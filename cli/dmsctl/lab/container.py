"""A system that systemd-nspawn boots from an overlay on an image."""

import os
import subprocess
import threading
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from dmsctl.lab import cgroups
from dmsctl.process import run

_REBOOT = 133  # systemd-nspawn's exit code when the host asks for one


class Container:
    """`folder/changes` holds what differs from the image.

    `equip` is called before each boot. It sets up the network and the devices, leaves their
    removal on the stack that it is given, and returns the options that hand them to systemd-nspawn.
    """

    def __init__(
        self, name: str, folder: Path, cgroup: str, equip: Callable[[ExitStack], list[str]], console: Path | None = None
    ) -> None:
        self._name, self._folder, self._cgroup, self._equip, self._console = name, folder, cgroup, equip, console
        self._power: threading.Thread | None = None
        self._nspawn: subprocess.Popen[bytes] | None = None

    @property
    def running(self) -> bool:
        return bool(self._power and self._power.is_alive())

    def start(self, image: Path) -> None:
        if not self.running:
            self._power = threading.Thread(target=self._run, args=(image,), daemon=True)
            self._power.start()

    def shut_down(self, patience: float | None = None) -> None:
        if self._power and self._nspawn:
            self._nspawn.terminate()  # an orderly shutdown
            self._power.join(patience)

    def kill(self) -> None:
        while self._power and self._power.is_alive():  # it may be between two boots
            cgroups.kill(self._cgroup)
            self._power.join(0.1)

    def _run(self, image: Path) -> None:
        while self._boot(image) == _REBOOT:
            pass

    def _boot(self, image: Path) -> int:
        root, work = self._folder / "root", self._folder / "work"
        root.mkdir(exist_ok=True)
        work.mkdir(exist_ok=True)
        with ExitStack() as cleanup:
            layers = f"lowerdir={image},upperdir={self._folder}/changes,workdir={work}"
            run("mount", "-t", "overlay", "overlay", "-o", layers, root)
            cleanup.callback(run, "umount", root)
            console = cleanup.enter_context(self._console.open("ab")) if self._console else None
            command = [
                *cgroups.joining(self._cgroup),
                *("systemd-nspawn", "--quiet", "--boot", f"--directory={root}", f"--machine={self._name}"),
                *("--register=no", "--keep-unit", "--settings=no"),
                f"--console={'read-only' if console else 'passive'}",
                *("--resolv-conf=off", "--timezone=off", "--link-journal=no"),
                *("--capability=CAP_NET_ADMIN", "--drop-capability=CAP_SYS_TIME"),  # hosts share our clock
                *self._equip(cleanup),
            ]
            cleanup.callback(cgroups.kill, self._cgroup)
            settings = {
                "SYSTEMD_NSPAWN_UNIFIED_HIERARCHY": "1",  # Debian 13 boots with no other
                "SYSTEMD_NSPAWN_LOCK": "0",
            }
            self._nspawn = subprocess.Popen(command, env={"PATH": os.environ["PATH"], **settings}, stdout=console)
            return self._nspawn.wait()


def keep_nspawn_state_private() -> None:
    """systemd-nspawn keeps state by host name, and two labs may use the same names."""
    Path("/run/systemd/nspawn").mkdir(parents=True, exist_ok=True)
    run("mount", "-t", "tmpfs", "nspawn", "/run/systemd/nspawn")


def attach_loop_device(file: Path, cleanup: ExitStack) -> str:
    device = run("losetup", "--find", "--show", "--direct-io=on", file).strip()
    cleanup.callback(os.close, os.open(device, os.O_RDONLY))
    # Detaching a device that is open takes effect at its last close, so a crash frees it too.
    run("losetup", "--detach", device)
    return device
