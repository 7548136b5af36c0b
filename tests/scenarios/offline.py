"""A controller on the worst day: no registry answers, and its caches are empty."""

import atexit
import os
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from dmsctl.root import as_root

_DIRECT = "localhost,127.0.0.1,::1,.localhost,.test"


@contextmanager
def offline():
    """Cut off the commands that are started inside, and yield the folder with their `cache` and `lab-cache`.

    A lab keeps the settings that it started with. One that starts inside stays cut off, and boots from the image in
    this folder, so the folder lasts as long as the tests. One that was running before still reaches its apt sources.
    """
    folder = Path(tempfile.mkdtemp(prefix="dmsctl-offline-"))
    atexit.register(subprocess.run, as_root(["rm", "-rf", str(folder)]), check=True)
    refusing = socket.socket()
    refusing.bind(("127.0.0.1", 0))  # held but not listened on, so that nothing else can answer there
    atexit.register(refusing.close)
    (folder / ".m2").mkdir()
    (folder / ".m2/settings.xml").write_text("<settings><offline>true</offline></settings>")  # mvn ignores the proxies

    proxies = dict.fromkeys(("http_proxy", "https_proxy", "all_proxy"), f"http://127.0.0.1:{refusing.getsockname()[1]}")
    proxies["no_proxy"] = _DIRECT
    variables = {
        **proxies,
        **{name.upper(): value for name, value in proxies.items()},
        "DMSCTL_CACHE": folder / "cache",
        "DMSCTL_LAB_CACHE": folder / "lab-cache",
        "UV_CACHE_DIR": folder / "uv",
        "MAVEN_OPTS": f"{os.environ.get('MAVEN_OPTS', '')} -Duser.home={folder}",
    }
    with pytest.MonkeyPatch.context() as patch:
        for name, value in variables.items():
            patch.setenv(name, str(value))
        yield folder
