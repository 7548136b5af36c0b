"""The program that follows HDFS or CKAN. The source, Atlas and each webhook have a thread, so none holds up another."""

from __future__ import annotations

import json
import sys
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from ...plugins.module_utils.atlas import Atlas
from ...plugins.module_utils.persisting import keep_trying
from ...plugins.module_utils.process import run_threads
from . import publisher, webhook
from .store import CAUGHT_UP, Store

Job = Callable[[Store, Callable[[], None]], None]
"""Runs until it fails, and calls its second argument each time that it has made headway."""

_LONGEST_PAUSE, _LONGEST_FOR_A_WEBHOOK = 3, 120  # seconds


def keep_running(name: str, job: Job, file: Path, problems: Path) -> None:
    def with_a_store(working: Callable[[], None]) -> None:
        with closing(Store(file)) as store:
            job(store, working)

    keep_trying(
        name, with_a_store, problems, _LONGEST_FOR_A_WEBHOOK if name.startswith(webhook.PREFIX) else _LONGEST_PAUSE
    )


def trim(readers: list[str], store: Store, working: Callable[[], None]) -> None:
    while True:
        store.trim(readers)
        time.sleep(60)


def _source(name: str) -> Any:
    if name == "CKAN":
        from .ckan_source import CkanSource  # only CKAN's host has its database driver

        return CkanSource
    from .hdfs_source import HdfsSource

    return HdfsSource


def main(settings: dict[str, Any]) -> None:
    source, file, problems = _source(settings["source"]["name"]), Path(settings["store"]), Path(settings["problems"])
    hooks = {webhook.PREFIX + name: hook for name, hook in settings["webhooks"].items()}
    with closing(Store(file)) as store:
        store.note(CAUGHT_UP, None)
        store.forget_notes(webhook.PREFIX, but=list(hooks))
        for name in hooks:  # a new one hears only of what happens from now on
            store.note(name, store.recall(name, store.last_number()))
        store.commit()

    def publish(store: Store, working: Callable[[], None]) -> None:
        publisher.Publisher(store, Atlas(**settings["atlas"]), source.kinds).publish(working)

    def call(name: str, store: Store, working: Callable[[], None]) -> None:
        webhook.Webhook(store, name, hooks[name]).deliver(working)

    jobs: dict[str, Job] = {
        settings["source"]["name"]: lambda store, working: source(store, settings["source"]).follow(working),
        "Atlas": publish,
        "The event log": partial(trim, [publisher.POSITION, *hooks]),
        **{name: partial(call, name) for name in hooks},
    }
    problems.mkdir()
    run_threads(*(partial(keep_running, name, job, file, problems) for name, job in jobs.items()))


if __name__ == "__main__":
    main(json.loads(Path(sys.argv[1]).read_bytes()))
