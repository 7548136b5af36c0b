"""Monitoring's client certificate, for roles."""

from collections.abc import Callable

from dmsctl.monitoring import watcher

DOCUMENTATION = """
name: monitoring
short_description: Monitoring's client certificate
description: C(watcher_certificate) and C(watcher_key) derive it from the secret monitoring/watcher-seed.
"""


class FilterModule:
    def filters(self) -> dict[str, Callable[[str], str]]:
        return {"watcher_certificate": watcher.certificate, "watcher_key": watcher.key}
