import os
import signal
import subprocess
import time
from contextlib import suppress

from tests.scenarios.deployment import eventually
from tests.scenarios.traces import traces_of

from dmsctl.environment import Environment
from dmsctl.lab.client import supervisor_pid
from dmsctl.lab.planning import lab_of

PLATFORM = """
domain: killed.test
hosts:
  ckan: {services: [ckan, datanode], volume: 20 GB, public: true}
  nn-1: {services: [namenode, kerberos], volume: 5 GB}
"""

# What has just finished, and how far into the next step the run is killed.
MOMENTS = [
    ("Boot the lab's hosts", 0.8),
    ("Mark the host", 6),
    ("Set up packages", 1),
    ("Configure the KDC", 0.3),
    ("Make room for the namespace", 1.5),
    ("Configure PostgreSQL", 0.7),
    ("Create CKAN's databases", 3),
    ("Set up CKAN's tables", 1),
]


def kill_apply(deployment, after, delay):
    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen(deployment.command("apply"), **options) as run:
        printed = ""
        for line in run.stderr:
            printed += line
            if after in line:
                time.sleep(delay)
                with suppress(ProcessLookupError):
                    os.killpg(run.pid, signal.SIGKILL)
                return
    # The run before may have got further than planned, so that this step had nothing left to do.
    assert run.returncode == 0, printed


def crash(deployment):
    pid = supervisor_pid(lab_of(Environment(deployment.folder)))
    subprocess.check_call([*["sudo"] * bool(os.geteuid()), "kill", "-KILL", str(pid)])
    eventually(lambda: not supervisor_pid(lab_of(Environment(deployment.folder))))


def test_apply_killed_again_and_again_ends_in_a_whole_platform(environment):
    with environment("killed", PLATFORM) as lab:
        for after, delay in MOMENTS:
            kill_apply(lab, after, delay)
            if after == "Configure the KDC":  # a format that died just after writing VERSION
                lab.ssh("nn-1", "d=/srv/dms/namenode/name/current; [ -e $d ] || install -D /dev/null $d/VERSION")
        lab.dmsctl("apply", "--verify")
        assert lab.changes("plan") == set()
        lab.ssh("nn-1", "test -e /srv/dms/namenode/name.interrupted/current/VERSION")

        lab.hdfs("echo kept | hdfs dfs -put - /tmp/over-a-crash")
        crash(lab)
        assert "not running" in lab.unhealthy()["ckan", "ckan-web"]
        lab.dmsctl("apply")
        assert lab.hdfs("hdfs dfs -cat /tmp/over-a-crash") == "kept"

        crash(lab)
        lab.file.write_text("no longer: [valid")
    eventually(lambda: traces_of("killed") == [], timeout=20)
