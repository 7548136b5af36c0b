"""Becoming root on this machine."""

import os
import site
import sys

_PASSED_ON = (
    "DMSCTL_LAB_HOME",
    "DMSCTL_LAB_CACHE",
    "DMSCTL_LAB_MIRROR",
    "http_proxy",
    "https_proxy",
    "no_proxy",
)


def as_root(command: list[str]) -> list[str]:
    if os.geteuid() == 0:
        return command
    kept = ",".join(name for name in _PASSED_ON if name in os.environ)
    return ["sudo", *([f"--preserve-env={kept}"] if kept else []), "--", *command]


def module_as_root(module: str, *arguments: str) -> list[str]:
    """Root must find what `pip install --user` installed, leave no bytecode there, and import nothing from `.`."""
    return as_root(["env", f"PYTHONUSERBASE={site.getuserbase()}", sys.executable, "-BP", "-m", module, *arguments])
