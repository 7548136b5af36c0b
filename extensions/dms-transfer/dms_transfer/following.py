"""Starting a transfer, and staying with it until it ends."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from urllib.parse import quote

from dms_transfer import output
from dms_transfer.errors import Unreachable
from dms_transfer.local_files import LocalFiles, is_local
from dms_transfer.output import Transfer
from dms_transfer.service import Service

ENDED = ("done", "failed", "cancelled")


def path_of(id: str) -> str:
    return f"transfers/{quote(id.strip() or '-', safe='')}"


def copy(service: Service, source: str, target: str, wait: bool, **options: str) -> Transfer:
    places = {"source": source, "target": target}
    local = {side: LocalFiles(place, side == "target") for side, place in places.items() if is_local(place)}
    transfer = service.ask(
        "POST", "transfers", places | {side: files.address for side, files in local.items()} | options
    )
    key = transfer.pop("key")
    for files in local.values():
        from dms_transfer.channels import Channels  # slow to import

        Channels(service, transfer["id"], key, files)
    try:
        return follow(service, transfer, key) if wait or local else dict(transfer)
    except KeyboardInterrupt:
        sequel = "Run the same command to go on" if local else "It goes on"
        output.tell(f"{sequel}. To end it: dms-transfer cancel {transfer['id']}")
        raise


def follow(service: Service, transfer: Transfer, key: str | None = None) -> Transfer:
    """With its key, a transfer can be followed for longer than a login lasts."""
    path, authorization, started = path_of(transfer["id"]), key and f"Transfer {key}", time.monotonic()
    told = ""
    with _progress_bar() as show:
        while transfer["state"] not in ENDED:
            time.sleep(min(0.05 + (time.monotonic() - started) / 30, 1))
            try:
                step = ("POST", f"{path}/resume") if key and transfer["needs_client"] else ("GET", path)
                transfer = service.ask(*step, authorization=authorization)
                news = transfer["cause"] and f"{transfer['id']} is {transfer['state']}: {transfer['cause']}"
            except Unreachable as problem:
                news = f"{problem} Trying again."
            if news and news != told and transfer["state"] not in (*ENDED, "running"):
                output.tell(told := news)
            show(transfer)
    return transfer


@contextmanager
def _progress_bar() -> Iterator[Callable[[Transfer], None]]:
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich import console, progress

    columns = (
        *(progress.TextColumn("{task.description}"), progress.BarColumn(None), progress.DownloadColumn(True)),
        *(progress.TransferSpeedColumn(), progress.TimeRemainingColumn(compact=True)),
    )
    with progress.Progress(*columns, console=console.Console(stderr=True), transient=True, expand=True) as bar:
        task = bar.add_task("queued", total=None)

        def show(transfer: Transfer) -> None:
            words = output.files_of(transfer) if transfer["state"] == "running" else transfer["state"]
            bar.update(task, description=words, total=transfer["bytes"] or None, completed=transfer["bytes_done"])

        yield show
