"""The frame of this collection's modules: a list of changes, errors that name a resource, and the lock."""

from __future__ import annotations

import fcntl
import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

MARK = Path("/etc/dms/mark.json")
DATA_ROOT = Path("/srv/dms")
RELEASES = Path("/opt/dms")
LOCK = Path("/run/dms-lock.json")
_BUSY = "/run/dms-busy"


class Refusal(Exception):
    """Stops the module with a message for the operator."""

    def __init__(self, message: str, **result: Any) -> None:
        super().__init__(message)
        self.result = result


class Host:
    def __init__(self, module: AnsibleModule) -> None:
        self.module = module
        self.params: dict[str, Any] = module.params
        self.check: bool = module.check_mode
        self.changes: list[dict[str, str]] = []
        self.diffs: list[dict[str, str]] = []

    def change(self, resource: object, action: str) -> bool:
        """Note a change, and say whether to make it."""
        self.changes.append({"resource": str(resource), "action": action})
        return not self.check


def run(*command: object, stdin: str = "", check: bool = True, **options: Any) -> subprocess.CompletedProcess[str]:
    # Not AnsibleModule.run_command: it expands ~ and $NAME in arguments, and exits on a missing program.
    words = [str(word) for word in command]
    environment = {**os.environ, "LC_ALL": "C.UTF-8", **options.pop("env", {})}
    done = subprocess.run(
        words,
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        env=environment,
        cwd="/",
        **options,
    )
    if check and done.returncode:
        tail = "\n".join((done.stderr or done.stdout).strip().splitlines()[-25:])
        raise Refusal(f"{Path(words[0]).name} failed:\n{tail}")
    return done


@contextmanager
def naming(resource: object) -> Iterator[None]:
    try:
        yield
    except (OSError, KeyError) as error:
        raise Refusal(f"{resource}: {getattr(error, 'strerror', None) or error}") from None


def execute(work: Callable[[Host], dict[str, Any] | None], arguments: dict[str, Any], reads_only: bool = False) -> None:
    host = Host(AnsibleModule(arguments, supports_check_mode=True))
    os.umask(0o022)
    os.environ["PATH"] = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
    if not (host.check or reads_only):
        # A module outlives a controller that was killed. The next run waits for it here.
        fcntl.flock(os.open(_BUSY, os.O_CREAT | os.O_RDONLY, 0o600), fcntl.LOCK_EX)
        with suppress(FileNotFoundError):
            os.utime(LOCK)  # the lock expires only when its run has gone quiet
    try:
        result = work(host) or {}
    except (Refusal, OSError, subprocess.TimeoutExpired) as refusal:
        host.module.fail_json(msg=str(refusal), changes=host.changes, **getattr(refusal, "result", {}))
    host.module.exit_json(changed=bool(host.changes), changes=host.changes, diff=host.diffs, **result)
