"""What the tests and the benchmark of HDFS with failover share."""

import uuid
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

from tests.scenarios.deployment import REPOSITORY, eventually

LAB_HA = (REPOSITORY / "inventories/lab-ha/platform.yml").read_text()


class SteadyClient:
    """SteadyClient.java, run by admin with the settings that the host gives every client."""

    def __init__(self, lab, host):
        self.lab, self.host, self.unit = lab, host, f"steady-{uuid.uuid4().hex[:8]}"
        self.folder = f"/var/tmp/{self.unit}"
        source = Path(__file__).with_name("SteadyClient.java").read_text()
        lab.ssh(host, f"mkdir {self.folder} && cat > {self.folder}/SteadyClient.java", stdin=source)
        lab.ssh(host, f"kinit -c {self.folder}/tickets admin", stdin=lab.secret("kerberos/admin-password"))
        lab.ssh(
            host,
            f"systemd-run --unit={self.unit} --working-directory={self.folder} -E KRB5CCNAME={self.folder}/tickets "
            f"-p StandardOutput=file:{self.folder}/rounds -p StandardError=file:{self.folder}/log "
            '/opt/dms/java-17*/bin/java -Xmx128m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -cp "$(hdfs classpath)" '
            f"SteadyClient.java /user/admin/{self.unit} stop",
        )
        self.goes_on()

    def _lines(self):
        line = f"systemctl is-active {self.unit}; cat {self.folder}/rounds"
        state, *lines = self.lab.ssh(self.host, line).splitlines()
        assert state == "active" or "whole" in lines, self.lab.ssh(self.host, f"grep -v '^\\s*at ' {self.folder}/log")
        return lines

    def times(self):
        return [int(line.split()[1]) / 1000 for line in self._lines() if line.startswith("round")]

    def goes_on(self):
        rounds = len(self.times())
        eventually(lambda: len(self.times()) > rounds + 1, timeout=300)

    @contextmanager
    def pause(self):
        """Yield a list that ends up with the longest time between two rounds."""
        first, longest = len(self.times()) - 1, []
        yield longest
        self.goes_on()
        longest.append(max(later - earlier for earlier, later in pairwise(self.times()[first:])))

    def finish(self):
        self.goes_on()
        self.lab.ssh(self.host, f"touch {self.folder}/stop")
        eventually(lambda: "whole" in self._lines(), timeout=600)


def roles(lab):
    """Return the NameNodes' hosts by their role, once one is active."""

    def elected():
        found = {row["role"]: row["host"] for row in lab.json("status", expect=None)["services"] if "role" in row}
        return "active" in found and found

    return eventually(elected)


def lose(lab, host):
    """It falls silent, as in a power cut: no connection is closed, and none is refused."""
    rules = " ".join(
        f"chain {way} {{ type filter hook {way} priority -500; policy drop; }};" for way in ("input", "output")
    )
    script = f'nft "table inet lost {{ {rules} }}"; systemctl poweroff --force --force'
    lab.ssh(host, f"systemd-run --on-active=1 --timer-property=AccuracySec=1ms sh -c '{script}'")
    eventually(lambda: lab.dmsctl("ssh", host, "--", "true", expect=None).returncode)
