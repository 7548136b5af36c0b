"""The frame of this collection's modules: a list of changes, errors that name a resource, and the lock."""

from __future__ import annotations

import fcntl
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from . import direct
from .process import FAILURES, Refusal

MARK = Path("/etc/dms/mark.json")
RELEASES = Path("/opt/dms")
LOCK = Path("/run/dms-lock.json")
_BUSY = "/run/dms-busy"


class Unseen(Exception):
    """Ends a check run that cannot look into something. It takes that thing's name, and the cause."""


class Host:
    def __init__(self, module: Any) -> None:
        self.module = module
        self.params: dict[str, Any] = module.params
        self.check: bool = module.check_mode
        self.changes: list[dict[str, str]] = []
        self.diffs: list[dict[str, str]] = []

    def change(self, resource: object, action: str, differences: Iterable[str] = ()) -> bool:
        """Note a change, and say whether to make it. The differences are shown, so they must quote no secret."""
        differs = "; ".join(differences)
        self.changes.append({"resource": str(resource), "action": action, **({"differs": differs} if differs else {})})
        return not self.check

    @contextmanager
    def within(self, is_new: bool) -> Iterator[None]:
        """What goes into a new thing is part of that one change, since a plan cannot list it."""
        listed = len(self.changes)
        yield
        if is_new:
            del self.changes[listed:]


@contextmanager
def naming(resource: object) -> Iterator[None]:
    try:
        yield
    except (OSError, KeyError) as error:
        raise Refusal(f"{resource}: {getattr(error, 'strerror', None) or error}") from None


def _module(arguments: dict[str, Any]) -> Any:
    if direct.request:
        return direct.DirectModule(arguments, direct.request)
    from ansible.module_utils.basic import AnsibleModule

    return AnsibleModule(arguments, supports_check_mode=True)


def execute(work: Callable[[Host], dict[str, Any] | None], arguments: dict[str, Any], reads_only: bool = False) -> None:
    host = Host(_module(arguments))
    os.umask(0o022)
    os.environ["PATH"] = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
    if not (host.check or reads_only):
        # A module outlives a controller that was killed. The next run waits for it here.
        fcntl.flock(os.open(_BUSY, os.O_CREAT | os.O_RDONLY, 0o600), fcntl.LOCK_EX)
        with suppress(FileNotFoundError):
            os.utime(LOCK)  # the lock expires only when its run has gone quiet
    try:
        result = work(host) or {}
    except Unseen as unseen:
        host.module.warn("Not compared: {}. {}".format(*unseen.args))
        result = {"not_compared": [{"resource": unseen.args[0], "cause": unseen.args[1]}]}
    except FAILURES as refusal:
        host.module.fail_json(msg=str(refusal), changes=host.changes, **getattr(refusal, "result", {}))
    host.module.exit_json(changed=bool(host.changes), changes=host.changes, diff=host.diffs, **result)
