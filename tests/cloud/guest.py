"""A Nova server: a lab container that cloud-init sets up from a config drive."""

import base64
import shutil
import uuid

from tests.cloud.disks import Disks
from tests.cloud.layout import APT_PROXY, CLOUD, SERVERS

from dmsctl.lab.container import Container
from dmsctl.lab.image import ensure_image
from dmsctl.lab.state import APT_PROXY_PORT

_CLOUD_INIT = """\
# With any other source, cloud-init would look for a metadata service.
datasource_list: [ConfigDrive]
# As in Debian's cloud image.
manage_etc_hosts: true
# The network and the root file system are ready before a container boots.
network: {config: disabled}
growpart: {mode: "off"}
resize_rootfs: false
# Locales and RSA keys take seconds to generate.
locale: false
ssh_genkeytypes: [ecdsa, ed25519]
"""
_IMAGE_FILES = {
    "etc/cloud/cloud.cfg.d/01_test_cloud.cfg": _CLOUD_INIT,
    "etc/apt/apt.conf.d/90test-cloud": f'Acquire::http::Proxy "http://{APT_PROXY}:{APT_PROXY_PORT}";\n',
    "etc/ssh/sshd_config.d/test-cloud.conf": "PasswordAuthentication no\n",
    "etc/hostname": "localhost\n",
    "etc/resolv.conf": "",
}


def cloud_image():
    return ensure_image("bookworm", "--include=cloud-init")


class Guest:
    def __init__(self, server, image, fabric, port, config_drive):
        fabric.wait_for_port(port)
        self._image, self._fabric, self._port = image, fabric, port
        self._folder = SERVERS / server
        self._console = self._folder / "console.log"
        files = {**_IMAGE_FILES, "etc/machine-id": f"{uuid.uuid4().hex}\n"}
        _write(self._folder / "changes", {path: text.encode() for path, text in files.items()})
        _write(self._folder / "config-drive", {path: base64.b64decode(data) for path, data in config_drive.items()})
        self._console.touch()
        self._disks = Disks(self._folder / "disks")
        cgroup = f"{CLOUD.path.name}/guests/{server}"  # together, so that booting many does not starve the APIs
        self._container = Container(server, self._folder, cgroup, self._equip, self._console)

    def is_running(self):
        return self._container.running

    def start(self):
        self._container.start(self._image)

    def stop(self, patience):
        if patience:
            self._container.shut_down(patience)
        self._container.kill()

    def console_log(self):
        return self._console.read_text(errors="replace")

    def attach(self, volume):
        self._disks.attach(volume)

    def detach(self, volume):
        self._disks.detach(volume)

    def notice_growth(self, volume):
        self._disks.notice_growth(volume)

    def delete(self):
        self._container.kill()
        self._disks.remove()
        shutil.rmtree(self._folder)

    def _equip(self, cleanup):
        cleanup.callback(self._disks.rename_all)
        return [
            f"--network-namespace-path={self._fabric.plug(self._port, cleanup)}",
            f"--bind-ro={self._folder}/config-drive:/config-drive",
            f"--bind-ro={self._disks.folder}:/dev/disk",
        ]


def _write(folder, files):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)
