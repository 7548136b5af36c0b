"""The services' Python environment. It is the user's, so that their registry settings apply."""

import hashlib
import sys
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path
from uv import find_uv_bin

from dmsctl.process import run

_LOCK_FILE = Path(__file__).with_name("requirements.lock")


def ensure_environment():
    digest = hashlib.sha256(_LOCK_FILE.read_bytes() + sys.version.encode()).hexdigest()[:8]
    environment = user_cache_path("dmsctl", ensure_exists=True) / f"test-cloud-{digest}"
    python, finished = environment / "bin/python", environment / "installed"
    with FileLock(environment.with_suffix(".lock")):
        if not finished.exists():
            run(find_uv_bin(), "venv", "--allow-existing", "--python", sys.executable, environment)
            run(find_uv_bin(), "pip", "sync", "--python", python, "--require-hashes", _LOCK_FILE)
            # uv would also compile the projects' own tests, which are most of their code.
            run(python, "-m", "compileall", "-q", "-j0", "-x", "/tests/", environment / "lib")
            finished.touch()
    return environment


def link_openstack_command():
    """Put `openstack` beside `dmsctl`."""
    link = Path(sys.executable).with_name("openstack")
    if link.is_symlink() or not link.exists():
        link.unlink(missing_ok=True)
        link.symlink_to(ensure_environment() / "bin/openstack")
