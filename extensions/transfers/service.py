"""The transfer service. Usage: python -m dms.extensions.transfers.service SETTINGS"""

import json
import os
import socket
import sys
from pathlib import Path
from typing import Any

import uvloop
from aiohttp import web

from . import nifi_api, standing, user_api
from .dispatch import Dispatcher
from .housekeeping import keep_house
from .sockets import listen


async def serve(settings: dict[str, Any]) -> None:
    dispatcher = Dispatcher(settings)
    standing.rewind(dispatcher.store, Path(settings["store"]).with_name("rewind.json"))
    dispatcher.requeue_after_start()
    for_users, for_nifi = (web.AppRunner(api.application(dispatcher), access_log=None) for api in (user_api, nifi_api))
    await listen(for_users, f"{settings['run']}/http.sock")
    await for_nifi.setup()
    await web.TCPSite(for_nifi, "127.0.0.1", settings["nifi"]["calls_port"]).start()
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.sendto(b"READY=1", os.environ["NOTIFY_SOCKET"])
    await keep_house(dispatcher)


if __name__ == "__main__":
    uvloop.run(serve(json.loads(Path(sys.argv[1]).read_bytes())))
