"""An environment as its operator uses it: through the commands, and nothing else."""

import json
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import yaml

from dmsctl.artifacts.recipe import sha256_of

REPOSITORY = Path(__file__).parents[2]
SMALL, LAB = ((REPOSITORY / f"inventories/{name}/platform.yml").read_text() for name in ("small", "lab"))


def eventually(condition, timeout=120):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still not so after {timeout} s"
        time.sleep(0.5)
    return result


def run(*command, stdin="", expect=0, **options):
    done = subprocess.run(
        list(map(str, command)), input=stdin, capture_output=True, text=True, errors="replace", timeout=1500, **options
    )
    assert expect in (None, done.returncode), f"exit {done.returncode}\n{done.stdout[-6000:]}\n{done.stderr[-6000:]}"
    return done


def archive(*parts):
    return {"url": str(file := Path(*parts).resolve()), "sha256": sha256_of(file)}


class Deployment:
    def __init__(self, folder, text, program=("dmsctl",)):
        self.folder, self.program = folder, program
        self.file = folder / "platform.yml"
        if text is not None:
            folder.mkdir(parents=True)
            self.file.write_text(text)

    @classmethod
    def at(cls, folder):
        return cls(folder, None)

    def command(self, verb, *arguments):
        return [*self.program, *verb.split(), "-e", str(self.folder), *map(str, arguments)]

    def dmsctl(self, verb, *arguments, **options):
        return run(*self.command(verb, *arguments), **options)

    def json(self, verb, *arguments, **options):
        return json.loads(self.dmsctl(verb, "--json", *arguments, **options).stdout)

    def changes(self, verb, *arguments):
        return {(c["host"], c["action"], c["resource"]) for c in self.json(verb, *arguments)["changes"]}

    def apply_as_planned(self, *arguments):
        planned = self.changes("plan", *arguments)
        assert self.changes("apply", *arguments) == planned
        return planned

    def refusal(self, verb, *arguments, code=1):
        return self.dmsctl(verb, *arguments, expect=code).stderr

    def killed_after(self, words, verb, *arguments):
        with subprocess.Popen(self.command(verb, *arguments), stderr=subprocess.PIPE, text=True) as process:
            assert any(words in line for line in process.stderr)
            process.kill()

    def ssh(self, host, line, **options):
        return self.dmsctl("ssh", host, "--", line, **options).stdout.strip()

    def secret(self, name):
        return self.dmsctl("secret get", name).stdout.removesuffix("\n")

    def add_operator(self, host, public_key):
        """Let operator-1 in, with sudo, as on a host that somebody else has set up."""
        account = "useradd -m -p '*' operator-1 && echo 'operator-1 ALL=(ALL) NOPASSWD: ALL' > /etc/sudoers.d/operator"
        key = "install -d ~operator-1/.ssh && cat > ~operator-1/.ssh/authorized_keys"
        self.ssh(host, f"{account}; {key}", stdin=public_key.read_text())

    def hdfs(self, line, host="nn-1"):
        """Run a shell line on a host with admin's ticket."""
        return self.ssh(host, f"kinit admin >/dev/null && {line}", stdin=self.secret("kerberos/admin-password"))

    def pid(self, host, unit):
        return self.ssh(host, f"systemctl show --property=MainPID --value {unit}")

    def unhealthy(self):
        services = self.json("status", expect=None)["services"]
        return {(row["host"], row["unit"]): row["cause"] for row in services if not row["healthy"]}

    def reboot(self, *hosts):
        boot_of = lambda host: self.ssh(host, "cat /proc/sys/kernel/random/boot_id", expect=None)  # noqa: E731
        before = {host: boot_of(host) for host in hosts}
        for host in hosts:
            self.ssh(host, "systemctl reboot", expect=None)
        eventually(lambda: all(boot_of(host) not in ("", before[host]) for host in hosts))

    def set(self, path, value):
        """Change one key of the file for good; None takes it out."""
        section = data = yaml.safe_load(self.file.read_text())
        *parents, key = path.split("/")
        for parent in parents:
            section = section.setdefault(parent, {})
        section.pop(key) if value is None else section.update({key: value})
        self.file.write_text(yaml.safe_dump(data, sort_keys=False, allow_unicode=True))

    @contextmanager
    def edited(self, path, value):
        before = self.file.read_text()
        self.set(path, value)
        try:
            yield
        finally:
            self.file.write_text(before)

    @contextmanager
    def tuned(self, **variables):
        file = self.folder / "group_vars/all.yml"
        file.parent.mkdir(exist_ok=True)
        file.write_text(json.dumps(variables))
        try:
            yield
        finally:
            file.unlink()
