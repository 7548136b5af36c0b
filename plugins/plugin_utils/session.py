"""One Python on a host for all tasks of a run, since starting one costs more than most tasks' work.

Each task has a process of its own on the controller, so the tasks reach the session's ssh through two named pipes.
"""

import base64
import json
import os
import shlex
import shutil
import subprocess
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ansible.errors import AnsibleConnectionFailure

from dmsctl.collection import COLLECTION

_SSH_FAILED = 255
# ssh ends with the run, also with one that is killed.
_FOR_THE_RUN = """setpriv --pdeathsig KILL sh -c 'tail --pid=$0 -s 0.2 -f /dev/null; kill $PPID' $0 >&2 & exec "$@" """


def start_command(python: str) -> str:
    """Return the shell command that reads the opening, and then requests."""
    return shlex.join([python, "-IB", "-X", "utf8", "-c", "import json; exec(json.loads(input()))"])


def opening() -> bytes:
    """Return host_side.py and the modules, a line each."""
    files = [*COLLECTION.glob("plugins/modules/*.py"), *COLLECTION.glob("plugins/module_utils/**/*.py")]
    sources = {
        ".".join(("dms", *file.relative_to(COLLECTION).parts[:-1], file.stem)): file.read_text() for file in files
    }
    program = json.dumps(Path(__file__).with_name("host_side.py").read_text()).encode()
    return b"%s\n%s\n" % (program, base64.b64encode(zlib.compress(json.dumps(sources).encode(), 1)))


def answer_among(lines: Iterable[str], id: str) -> str | None:
    """A login script may print too, and a task that was cut short leaves its answer behind."""
    whole = (line.removeprefix(id) for line in lines if line.startswith(id) and line.endswith("\n"))
    return next(map(json.loads, whole), None)


class Session:
    def __init__(self, folder: Path, playbook: int) -> None:
        """`playbook` is the process with which the session ends."""
        self._folder, self._playbook = folder, playbook
        self._requests, self._answers, self._log = (folder / name for name in ("requests", "answers", "log"))

    def ask(self, request: bytes, id: str) -> str | None:
        """Return None if the session has not begun, or has ended."""
        with (
            suppress(OSError),
            open(self._answers, errors="replace", opener=_without_waiting) as answers,
            open(self._requests, "wb", opener=_without_waiting) as requests,
        ):
            requests.write(request)
            requests.flush()
            return answer_among(answers, id)
        return None

    def begin(self, ssh: list[bytes], request: bytes, id: str) -> str | None:
        """Return None if the host gives no session, as when sudo wants a password."""
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir()
        for pipe in (self._requests, self._answers):
            os.mkfifo(pipe)
        # Open both ways, so that ssh sees no end while no task has the other one.
        with self._requests.open("r+b", 0) as stdin, self._answers.open("r+b", 0) as stdout, self._log.open("w") as log:
            command: list[str | bytes] = ["sh", "-c", _FOR_THE_RUN, str(self._playbook), *ssh]
            process = subprocess.Popen(command, stdin=stdin, stdout=stdout, stderr=log, start_new_session=True)
        if (answer := self.ask(request, id)) is None and process.wait() == _SSH_FAILED:
            cause = self._log.read_text(errors="replace").strip()
            raise AnsibleConnectionFailure(f"Failed to connect to the host via ssh: {cause}")
        return answer


def _without_waiting(pipe: str, flags: int) -> int:
    """Opening a named pipe would wait for ever if ssh has ended."""
    os.set_blocking(descriptor := os.open(pipe, flags & ~os.O_CREAT | os.O_NONBLOCK), True)
    return descriptor
