"""Becoming root on this machine."""

import os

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
