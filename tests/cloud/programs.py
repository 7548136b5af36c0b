"""Running the control plane's programs, in a network namespace that has only a loopback."""

import os
import subprocess
import time

from tests.cloud.layout import CONFIGURATION, CONTROL_NAMESPACE, LOGS, NUMBER, PRIVATE, REPOSITORY

from dmsctl.errors import Failure

_PATIENCE = 300


class Program:
    def __init__(self, name, *command, **variables):
        self.name, self.log = name, LOGS / f"{name}.log"
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(PRIVATE),
            "TMPDIR": str(PRIVATE),
            "PYTHONPATH": f"{REPOSITORY}:{REPOSITORY}/cli:{CONFIGURATION}",
            "PYTHONDONTWRITEBYTECODE": "1",  # or root would leave files in the user's folders
            "TEST_CLOUD_NUMBER": str(NUMBER),
            **variables,
        }
        with self.log.open("ab") as log:
            self._process = subprocess.Popen(
                ["ip", "netns", "exec", CONTROL_NAMESPACE, *command], env=environment, stdout=log, stderr=log
            )

    def check(self):
        if self._process.poll() is not None:
            raise self._failure("has ended")

    def wait_until(self, ready):
        deadline = time.monotonic() + _PATIENCE
        while not ready():
            self.check()
            if time.monotonic() > deadline:
                raise self._failure(f"is not ready after {_PATIENCE} s")
            time.sleep(0.1)

    def finish(self):
        if self._process.wait(_PATIENCE):
            raise self._failure("failed")

    def stop(self):
        self._process.terminate()
        self.finish()

    def _failure(self, what):
        tail = "\n".join(self.log.read_text(errors="replace").splitlines()[-20:])
        return Failure(f"{self.name} {what}. {self.log} ends with:\n{tail}")
