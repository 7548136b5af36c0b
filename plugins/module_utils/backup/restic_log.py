"""What restic's complaints mean, and which of them no further attempt can mend."""

from __future__ import annotations

import json
import re
import subprocess
import threading
import time
from contextlib import suppress

_RETRY = re.compile(r"^(\w+\(.*?\)) returned error, retrying after \S+")
NO_BUCKET = "The specified bucket does not exist"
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


class Log(threading.Thread):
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
        if any(re.search(sign, line, re.I) for sign in (NO_BUCKET, *_HOPELESS)):
            return True
        if not (retry := _RETRY.match(line)):
            return False
        since = self._failing_since.setdefault(retry[1], time.monotonic())
        # The longer it had worked, the more there is to lose.
        return time.monotonic() - since > max(self._patience, since - self._began)

    def has(self, sign: str) -> bool:
        return any(re.search(sign, line, re.I) for line in self.lines)

    def cause(self) -> str | None:
        """Return what to say after the repository's name."""
        return next((cause for sign, cause in _CAUSES.items() if self.has(sign)), None)

    def end(self) -> str:
        return "".join(f"\n    {line[:300]}" for line in list(dict.fromkeys(self.lines))[-4:])


def _plain(text: str) -> list[str]:
    """Return the lines of a report, with no stack trace and no user's name."""
    with suppress(ValueError, AttributeError):
        report = json.loads(text)
        text = str(report.get("error", report).get("message"))
    lines = re.sub(r"//[^/\s]*:\*\*\*@", "//", text).splitlines()
    return [line for line in lines if line.strip() and not re.match(r"\t|\S+/\S+$|(main|runtime)\.", line)]
