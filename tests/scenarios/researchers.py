"""dms-transfer as a researcher runs it, and their account on a lab host that stands for a cluster."""

import hashlib
import json
import os
import shlex
import subprocess
import sys

from tests.scenarios.deployment import eventually, run

# Python, unlike browsers and curl, does not send *.localhost to loopback.
_CLIENT = """import socket; look_up = socket.getaddrinfo
socket.getaddrinfo = lambda name, *rest: look_up("127.0.0.1" if name.endswith(".localhost") else name, *rest)
from dms_transfer.cli import main; main()"""
_DIGESTS = """import hashlib, json, os, sys
os.chdir(sys.argv[1])
paths = (os.path.join(folder, name)[2:] for folder, _, names in os.walk(".") for name in names)
print(json.dumps({path: hashlib.file_digest(open(path, "rb"), "sha256").hexdigest() for path in paths}))"""


def digests(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    return {str(file.relative_to(folder)): hashlib.sha256(file.read_bytes()).hexdigest() for file in files}


def fill(folder, contents):
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


class Researcher:
    def __init__(self, sites, name, home):
        self.sites, self.lab, self.name, self.home = sites, sites.deployment, name, home
        self.key, self.account = home / "id_ed25519", f"hpc-{name}"
        self.variables = {**os.environ, "XDG_CONFIG_HOME": str(home)}
        self.said = []
        """All that the client has printed."""

    def command(self, *arguments):
        return [sys.executable, "-c", _CLIENT, *map(str, arguments)]

    def run(self, *arguments, **options):
        done = run(*self.command(*arguments), env=self.variables, **options)
        self.said += done.stdout, done.stderr
        return done

    def start(self, *arguments):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(self.command(*arguments), env=self.variables, **pipes)

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def sign_in(self):
        address = ("--url", self.sites.nifi, "--ca", self.sites.authority)
        self.run("login", self.name, "--password-stdin", *address, stdin=f"{self.sites.person(self.name).password}\n")
        return self

    def copy(self, source, target, expect=0):
        """Return it when it has ended, or as soon as it is clear that it has a problem."""
        started = self.start("copy", source, target, "--wait", "--json")
        problem = started.stderr.readline()
        if problem and "is queued" not in problem and expect == 0:
            started.kill()
        self.said += (report := started.communicate(timeout=600))
        assert started.returncode == expect, problem + "".join(report)
        return json.loads(report[0])

    def refusal(self, source, target):
        answer = self.json("copy", source, target, "--wait", expect=None)
        assert answer.get("state") != "done"
        return answer.get("error") or answer["cause"]

    def submit(self, source, target):
        return self.run("copy", source, target).stdout.strip()

    def status(self, id):
        return self.json("status", id, expect=None)

    def until(self, id, *states):
        return eventually(lambda: (found := self.status(id))["state"] in states and found, timeout=240)

    def fetched(self, place, folder):
        self.copy(place, f"{folder}/")
        return digests(folder)

    def join_cluster(self, cluster="cluster-1", passphrase=""):
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", passphrase, "-f", self.key)
        keys = f"useradd -m {self.account}; runuser {self.account} -c 'mkdir -p ~/.ssh; cat > ~/.ssh/authorized_keys'"
        self.lab.ssh("hpc", keys, stdin=self.key.with_suffix(".pub").read_text())
        self.store_key(cluster, passphrase)
        return self

    def store_key(self, cluster, passphrase=""):
        login = ("--user", self.account, "--key", self.key, "--passphrase-stdin")
        self.run("credentials", "set", cluster, *login, stdin=passphrase)

    def on_cluster(self, line, **options):
        return self.lab.ssh("hpc", f"runuser -l {self.account} -c {shlex.quote(line)}", **options)

    def digests_on_cluster(self, folder):
        return json.loads(self.on_cluster(shlex.join(["python3", "-c", _DIGESTS, folder])))
