"""ansible-playbook's process. It can start before its arguments are known, and so load while dmsctl does."""

import atexit
import gc
import importlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from dmsctl.collection import COLLECTION


class AnsibleProcess:
    def __init__(self, verbosity: int) -> None:
        self._verbosity, self._scratch = verbosity, tempfile.TemporaryDirectory(prefix="dmsctl-")
        self._log = Path(self._scratch.name, "log").open("w+")  # noqa: SIM115 (until `run` ends)
        self._events, writer = os.pipe()
        callbacks = filter(None, ("dms.platform.events", os.environ.get("ANSIBLE_CALLBACKS_ENABLED")))
        self._settings = {
            "ANSIBLE_CONFIG": str(COLLECTION / "ansible.cfg"),
            "ANSIBLE_COLLECTIONS_PATH": str(COLLECTION.parents[2]),
            "ANSIBLE_CALLBACKS_ENABLED": ",".join(callbacks),
            "ANSIBLE_INJECT_FACT_VARS": "false",  # we gather none, and it searches the plugins for each task
            "ANSIBLE_LOCAL_TEMP": self._scratch.name,
            "DMSCTL_EVENTS_FD": str(writer),
            "LC_ALL": "C.UTF-8",  # Ansible refuses to start in any other encoding
            **({} if verbosity else {"ANSIBLE_DISPLAY_OK_HOSTS": "false", "ANSIBLE_DISPLAY_SKIPPED_HOSTS": "false"}),
        }
        output = sys.stderr if verbosity else self._log
        self._process = subprocess.Popen(
            # A dmsctl that is killed must not leave a run behind.
            ["setpriv", "--pdeathsig", "TERM", sys.executable, "-P", "-m", __name__],
            env=os.environ | self._settings,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            pass_fds=[writer],
        )
        os.close(writer)

    def run(self, arguments: Sequence[str], watch: Callable[[dict[str, Any]], None]) -> str | None:
        """Pass on the lines of plugins/callback/events.py. If Ansible fails, return the end of its output."""
        order = {"arguments": [*arguments, *["-v"] * self._verbosity], "variables": os.environ | self._settings}
        with self._scratch, self._log:
            with self._process as process, os.fdopen(self._events, "rb") as events:
                try:
                    assert process.stdin
                    with suppress(BrokenPipeError), process.stdin:  # its output says why it has ended
                        process.stdin.write(json.dumps(order).encode())
                    for line in events:
                        watch(json.loads(line))
                except BaseException:
                    process.terminate()
                    raise
            self._log.seek(0)
            ending = f"ansible-playbook ended with code {process.returncode}.\n{self._log.read()[-3000:]}"
        return ending.strip() if process.returncode else None

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
        self._scratch.cleanup()


_spare: dict[int, AnsibleProcess] = {}


def start_early(verbosity: int) -> None:
    _spare[verbosity] = AnsibleProcess(verbosity)
    atexit.register(_spare[verbosity].stop)  # the command may end before it runs a playbook


def take(verbosity: int) -> AnsibleProcess:
    return _spare.pop(verbosity, None) or AnsibleProcess(verbosity)


def _be_ansible() -> None:
    gc.disable()  # until the inventory is read, since all that is loaded by then stays
    playbook = importlib.import_module("ansible.cli.playbook")
    if text := sys.stdin.read():
        order = json.loads(text)
        os.environ.clear()
        os.environ.update(order["variables"])  # by now they may name a bundle or a proxy
        playbook.main(["ansible-playbook", *order["arguments"]])


if __name__ == "__main__":
    _be_ansible()
