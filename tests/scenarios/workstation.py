"""A lab host as somebody's own machine: it runs systemd, and she is not root. Her labs run inside it."""

import shlex
import subprocess
import sys
import tarfile

from tests.scenarios.deployment import run
from uv import find_uv_bin

from dmsctl.artifacts import conda
from dmsctl.lab.state import APT_PROXY_PORT, CONTROLLER_ADDRESS

PLATFORM = "domain: desk.test\nhosts: {desk: {volume: 8 GB}}\n"
PYTHON = "/opt/python/bin/python3"

_PASSWORD, _PROMPT = "hers alone", b"[sudo] password for ana:"
_SET_UP = f"""set -e
apt-get install -qy --no-install-recommends krb5-user libpam-systemd mmdebstrap mount systemd-container
printf '[Login]\\nKillUserProcesses=yes\\n' >> /etc/systemd/logind.conf
systemctl restart systemd-logind

useradd --create-home --shell /bin/bash --groups sudo ana
echo 'ana:{_PASSWORD}' | chpasswd
ssh-keygen -q -t ed25519 -N '' -f /root/.ssh/id_ed25519
install -d -o ana ~ana/.ssh
install -o ana /root/.ssh/id_ed25519.pub ~ana/.ssh/authorized_keys
"""
_PROFILE = f"""
umask 077
export TERM=dumb PATH=~/.local/bin:$PATH http_proxy=http://{CONTROLLER_ADDRESS}:{APT_PROXY_PORT}
export DMSCTL_LAB_HOME=/srv/dms/labs DMSCTL_LAB_CACHE=/srv/dms/cache
"""
"""The labs are on the volume, since an overlay cannot keep its changes on another."""
_LOOP_DEVICES = "mknod /dev/loop-control c 10 237; for n in $(seq 0 255); do mknod /dev/loop$n b 7 $n; done"


class Workstation:
    def __init__(self, deployment):
        self.deployment = deployment

    def equip(self, wheel, scratch):
        """It reaches no registry but Debian's, so Python and the wheels are brought to /opt."""
        python = f"python={sys.version_info.major}.{sys.version_info.minor}"
        conda.install(conda.resolve([python, "pip"], scratch), scratch / "python", "/opt/python", scratch)
        run(find_uv_bin(), "tool", "run", "--python", sys.executable, "pip", "wheel", "-w", scratch / "wheels", wheel)
        with tarfile.open(archive := scratch / "opt.tar", "w") as tar:
            for name in ("python", "wheels"):
                tar.add(scratch / name, name)
        with archive.open("rb") as stream:
            subprocess.run(self.deployment.command("ssh", "desk", "--", "tar -xC /opt"), stdin=stream, check=True)
        self.as_root(f"export DEBIAN_FRONTEND=noninteractive; {_SET_UP}{_LOOP_DEVICES}")
        self.as_root("cat >> ~ana/.profile", stdin=_PROFILE)

    def as_root(self, line, **options):
        return self.deployment.ssh("desk", line, **options)

    def reboot(self):
        self.deployment.reboot("desk")
        self.as_root(f"systemctl is-system-running --wait; {_LOOP_DEVICES}")

    def session(self, line, expect=0):
        """Log in at a terminal, run a shell line, answer sudo, and log out. Return what the terminal showed."""
        ssh = ("ssh", "-qtt", "-o", "StrictHostKeyChecking=accept-new", "ana@localhost")
        login = shlex.join([*ssh, shlex.join(["timeout", "--foreground", "900", "bash", "-lec", line])])
        command, shown, answered = self.deployment.command("ssh", "desk", "--", login), b"", 0
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as terminal:
            while more := terminal.stdout.read(1 << 16):
                if (shown := shown + more).count(_PROMPT) > answered:
                    terminal.stdin.write(f"{_PASSWORD}\n".encode())
                    answered += 1
        text = shown.decode().replace("\r", "")
        assert terminal.returncode == expect, text[-6000:]
        return text
