"""A guest's /dev/disk. It is a folder that we share with the guest, so disks can come and go while it runs."""

import os
import stat
import string
import threading
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from tests.cloud.layout import VOLUMES

from dmsctl.lab.container import attach_loop_device
from dmsctl.process import run


@dataclass
class Disk:
    loop_device: str
    holder: ExitStack


class Disks:
    def __init__(self, folder):
        self.folder = folder
        self._disks = {}
        self._names = [f"vd{letter}" for letter in string.ascii_lowercase[1:]]
        self._lock = threading.Lock()
        folder.mkdir()
        run("mount", "-t", "tmpfs", "-o", "mode=755", "disks", folder)  # the file system below may forbid devices
        (folder / "by-id").mkdir()

    def attach(self, volume):
        with self._lock:
            holder = ExitStack()
            self._disks[volume] = Disk(attach_loop_device(VOLUMES / volume, holder), holder)
            self._show(volume)

    def detach(self, volume):
        with self._lock:
            if volume in self._disks:
                self._hide(volume)
                self._disks.pop(volume).holder.close()

    def notice_growth(self, volume):
        run("losetup", "--set-capacity", self._disks[volume].loop_device)

    def rename_all(self):
        """Give each disk another kernel name, as a reboot may."""
        with self._lock:
            self._names.append(self._names.pop(0))
            for volume in self._disks:
                self._hide(volume)
            for volume in self._disks:
                self._show(volume)

    def remove(self):
        for volume in list(self._disks):
            self.detach(volume)
        run("umount", self.folder)

    def _show(self, volume):
        name = next(name for name in self._names if not (self.folder / name).exists())
        os.mknod(self.folder / name, stat.S_IFBLK | 0o660, Path(self._disks[volume].loop_device).stat().st_rdev)
        self._link(volume).symlink_to(f"../{name}")

    def _hide(self, volume):
        link = self._link(volume)
        (self.folder / link.readlink().name).unlink()
        link.unlink()

    def _link(self, volume):
        return self.folder / "by-id" / f"virtio-{volume[:20]}"  # a virtio serial number holds 20 characters
