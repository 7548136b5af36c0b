"""restic, on a host or on the controller, with its failures put in the operator's terms."""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, TypedDict

from ..process import Refusal
from .restic_log import NO_BUCKET, Log

_SSH_KEY = "DMSCTL_BACKUP_SSH_KEY"
_OTHERS_SETTINGS = ("RESTIC_", "AWS_", "OS_", "ST_")
# In seconds. restic itself keeps trying for a quarter of an hour, whatever the server has said.
_FIRST_ANSWER, _FIRST_PATIENCE, _PATIENCE = 30, 3, 20
_NO_REPOSITORY, _LOCKED, _WRONG_PASSWORD = 10, 11, 12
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
        (log := Log(restic, patience)).start()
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

    def _failure(self, code: int, log: Log) -> Refusal:
        if code == _NO_REPOSITORY or log.has(NO_BUCKET):
            return NoRepository(f"There is no backup in {self.name}.")
        if code == _WRONG_PASSWORD:
            return WrongPassword(f"{self.name} was made with another key, or its keys folder is damaged.")
        if code == _LOCKED:
            return Refusal(f"Another restic has {self.name} to itself.{log.end()}")
        if self._ssh_log and self._ssh_log.exists():
            log.lines += self._ssh_log.read_text(errors="replace").splitlines()[-1:]
        cause = log.cause()
        return Refusal((f"{self.name} {cause}" if cause else f"restic failed on {self.name}:") + log.end())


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
