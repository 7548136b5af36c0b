"""Monitoring's client certificate, for roles."""

from collections.abc import Callable

from dmsctl.monitoring import watcher


class FilterModule:
    def filters(self) -> dict[str, Callable[[str], str]]:
        return {"watcher_certificate": watcher.certificate, "watcher_key": watcher.key}
