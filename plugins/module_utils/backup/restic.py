"""restic, on a host or on the controller, with its failures put in the operator's terms."""

from __future__ import annotations

import json
import os
import re
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, TypedDict

from ..process import Refusal

_SSH_KEY = "DMSCTL_BACKUP_SSH_KEY"
_OTHERS_SETTINGS = ("RESTIC_", "AWS_", "OS_", "ST_")
# In seconds. restic itself keeps trying for a quarter of an hour, whatever the server has said.
_FIRST_ANSWER, _FIRST_PATIENCE, _PATIENCE = 30, 3, 20
_NO_REPOSITORY, _LOCKED, _WRONG_PASSWORD = 10, 11, 12
_RETRY = re.compile(r"^(\w+\(.*?\)) returned error, retrying after \S+")
_NO_BUCKET = "The specified bucket does not exist"
_DENIED = r"\b(401 Unauthorized|403 Forbidden|Access Denied|Operation forbidden)"
_HOPELESS = {
    r"^Save\(.*(no space left|quota|insufficient storage|free drive threshold|too large)": (
        "is full. Earlier backups are whole; make room. dmsctl backup --expire needs a little of it too."
    ),
    rf"^Remove\(<(snapshot|index|data).*{_DENIED}": (
        "does not let this login delete. With backup.append_only, dmsctl backup --expire takes one from the shell."
    ),
}
_CAUSES = {
    **_HOPELESS,
    "Host key verification failed": "has another host key than backup.host_key.",
    "x509: ": "has a certificate that is not trusted. Check its name, and backup.ca.",
    "dial tcp|ssh: connect to host|ssh: Could not resolve": "does not answer.",
    r"^Save\(.*500 Internal": "does not store what it is sent. It may be full; see its log.",
    rf"{_DENIED}|Access Key Id|request signature|conn\.Authenticate|Permission denied \(publickey": (
        "refuses the login. Check the secrets under backup/, and their rights."
    ),
}
_SSH = """IdentityFile {0}/key
IdentitiesOnly yes
UserKnownHostsFile {0}/known_hosts
HostKeyAlias backup
StrictHostKeyChecking yes
BatchMode yes
ServerAliveInterval 30
"""


class Target(TypedDict):
    name: str
    """What messages call it."""
    variables: dict[str, str]
    """restic's own, with the address, the password and the login."""
    ca: str | None
    host_keys: list[str]


class NoRepository(Refusal):
    """Nothing has been backed up there yet."""


class WrongPassword(Refusal):
    """The repository was made with another key."""


class Repository:
    def __init__(self, name: str, command: list[str], variables: dict[str, str], ssh_log: Path | None = None) -> None:
        self.name, self.command, self.variables, self._ssh_log = name, command, variables, ssh_log

    def __call__(self, *arguments: object, cwd: Path | str = "/") -> str:
        with self.running(*arguments, cwd=cwd, stdout=subprocess.PIPE) as restic:
            assert restic.stdout
            return restic.stdout.read().decode()

    def reach(self, *arguments: str) -> None:
        """Run a command that is quick wherever the repository answers at all."""
        with self.running(*arguments, patience=_FIRST_PATIENCE, stdout=subprocess.DEVNULL) as restic:
            restic.wait(_FIRST_ANSWER)

    @contextmanager
    def reading(self, snapshot: str, path: str) -> Iterator[IO[bytes]]:
        with self.running("dump", snapshot, f"/{path}", stdout=subprocess.PIPE) as restic:
            assert restic.stdout
            yield restic.stdout
            while restic.stdout.read(1 << 20):  # or restic would report a broken pipe
                pass

    @contextmanager
    def running(
        self, *arguments: object, patience: float = _PATIENCE, **options: Any
    ) -> Iterator[subprocess.Popen[bytes]]:
        # INT makes restic take its lock away, and save nothing.
        command = ["setpriv", "--pdeathsig=INT", *self.command, *map(str, arguments)]
        options = {"stdin": subprocess.DEVNULL, "cwd": "/", **options}
        restic = subprocess.Popen(command, env=self.variables, stderr=subprocess.PIPE, **options)
        (log := _Log(restic, patience)).start()
        try:
            yield restic
            restic.wait()
        except subprocess.TimeoutExpired:
            raise Refusal(f"{self.name} does not answer.{log.end()}") from None
        except Exception:
            with suppress(subprocess.TimeoutExpired):
                restic.wait(1)
            if not (restic.returncode or log.gave_up):  # otherwise its own failure is the cause
                raise
        finally:
            restic.terminate()
            with suppress(BrokenPipeError, ValueError):
                restic.communicate()
            log.join()
        if restic.returncode or log.gave_up:  # `forget` succeeds even if it may not delete
            raise self._failure(restic.returncode, log)

    def _failure(self, code: int, log: _Log) -> Refusal:
        if code == _NO_REPOSITORY or log.has(_NO_BUCKET):
            return NoRepository(f"There is no backup in {self.name}.")
        if code == _WRONG_PASSWORD:
            return WrongPassword(f"{self.name} was made with another key, or its keys folder is damaged.")
        if code == _LOCKED:
            return Refusal(f"Another restic has {self.name} to itself.{log.end()}")
        if self._ssh_log and self._ssh_log.exists():
            log.lines += self._ssh_log.read_text(errors="replace").splitlines()[-1:]
        cause = next((f"{self.name} {cause}" for sign, cause in _CAUSES.items() if log.has(sign)), None)
        return Refusal((cause or f"restic failed on {self.name}:") + log.end())


class _Log(threading.Thread):
    """Reads restic's complaints as they come, and stops it when trying again is no use."""

    def __init__(self, restic: subprocess.Popen[bytes], patience: float) -> None:
        super().__init__(daemon=True)
        self._restic, self._patience, self.gave_up = restic, patience, False
        self._stream, restic.stderr = restic.stderr, None  # or communicate() would read it too
        self.lines: list[str] = []
        self._began = time.monotonic()
        self._failing_since: dict[str, float] = {}

    def run(self) -> None:
        assert self._stream
        with self._stream:
            for line in (line for text in self._stream for line in _plain(text.decode(errors="replace"))):
                if not self.gave_up:  # the rest is about being stopped
                    self.lines.append(_RETRY.sub(r"\1:", line))
                    if self._is_hopeless(line):
                        self.gave_up = True
                        self._restic.terminate()

    def _is_hopeless(self, line: str) -> bool:
        if any(re.search(sign, line, re.I) for sign in (_NO_BUCKET, *_HOPELESS)):
            return True
        if not (retry := _RETRY.match(line)):
            return False
        since = self._failing_since.setdefault(retry[1], time.monotonic())
        # The longer it had worked, the more there is to lose.
        return time.monotonic() - since > max(self._patience, since - self._began)

    def has(self, sign: str) -> bool:
        return any(re.search(sign, line, re.I) for line in self.lines)

    def end(self) -> str:
        return "".join(f"\n    {line[:300]}" for line in list(dict.fromkeys(self.lines))[-4:])


def _plain(text: str) -> list[str]:
    """Return the lines of a report, with no stack trace and no user's name."""
    with suppress(ValueError, AttributeError):
        report = json.loads(text)
        text = str(report.get("error", report).get("message"))
    lines = re.sub(r"//[^/\s]*:\*\*\*@", "//", text).splitlines()
    return [line for line in lines if line.strip() and not re.match(r"\t|\S+/\S+$|(main|runtime)\.", line)]


@contextmanager
def opened(program: list[str], target: Target, *options: str) -> Iterator[Repository]:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(_OTHERS_SETTINGS)}
    variables, command = {**inherited, **target["variables"]}, [*program, *options]
    with tempfile.TemporaryDirectory(dir=os.environ.get("RUNTIME_DIRECTORY")) as folder:
        ssh_log = Path(folder, "ssh.log")  # restic may end before it has passed on what ssh said
        if target["ca"]:
            (ca := Path(folder, "ca.pem")).write_text(target["ca"])
            command.append(f"--cacert={ca}")
        if key := variables.pop(_SSH_KEY, None):
            Path(folder, "key").touch(0o600)
            Path(folder, "key").write_text(f"{key}\n")
            Path(folder, "known_hosts").write_text("".join(f"backup {known}\n" for known in target["host_keys"]))
            Path(folder, "ssh").write_text(_SSH.format(folder))
            command.append(f"--option=sftp.args=-F {folder}/ssh -E {ssh_log}")
        yield Repository(target["name"], command, variables, ssh_log)
