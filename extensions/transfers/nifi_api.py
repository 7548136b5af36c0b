"""What NiFi's flow calls, on loopback. Of a transfer it knows the name, and never a credential or a byte of data."""

import asyncio
import hmac
from http import HTTPStatus

from aiohttp import web
from aiohttp.typedefs import Handler

from ...plugins.module_utils.atlas import Atlas, Rejected
from ...plugins.module_utils.process import FAILURES
from . import lineage, standing
from .dispatch import Dispatcher
from .errors import Interrupted
from .store import WAITING
from .streams import Streams


def application(dispatcher: Dispatcher) -> web.Application:
    secret, store = dispatcher.settings["nifi"]["secret"].encode(), dispatcher.store

    @web.middleware
    async def only_for_nifi(request: web.Request, handler: Handler) -> web.StreamResponse:
        if not hmac.compare_digest(request.headers.get("Authorization", "").encode(errors="replace"), secret):
            raise web.HTTPForbidden
        return await handler(request)

    async def attempt(request: web.Request) -> web.Response:
        wanted = await request.json()
        if not (transfer := await dispatcher.attempt(wanted["id"], wanted["ticket"])):
            return web.Response(text="superseded")
        counts = (f"{transfer.progress.get(name, 0)} {name}" for name in ("copied", "skipped", "failed", "bytes"))
        status = HTTPStatus.SERVICE_UNAVAILABLE if transfer.state in WAITING else HTTPStatus.OK
        return web.Response(status=status, text=f"{transfer.state}: {', '.join(counts)}")

    async def record_lineage(request: web.Request) -> web.Response:
        transfer, atlas = store.get((await request.json())["id"]), dispatcher.settings.get("atlas")
        if atlas and transfer and transfer.finished and (transfer.progress.get("copied") or not transfer.standing):
            try:
                if files := store.taken(transfer.id):
                    await asyncio.to_thread(
                        lineage.record, Atlas(**atlas), transfer, files, dispatcher.rules.collections
                    )
            except Rejected as rejection:
                print(f"{transfer.id} has no lineage. {rejection}")
            except (Interrupted, *FAILURES) as error:
                return web.Response(status=HTTPStatus.SERVICE_UNAVAILABLE, text=str(error))
        return web.Response(text="recorded")

    async def due(request: web.Request) -> web.Response:
        await standing.start_if_idle(dispatcher, (await request.json())["name"])
        return web.Response(text="due")

    app = web.Application(middlewares=[only_for_nifi])
    app.add_routes([web.post("/attempts", attempt), web.post("/lineage", record_lineage), web.post("/due", due)])
    app.router.add_post("/streams/{name}/{first:[0-9]+}/{roll:[0-9a-f-]+}/{size:[0-9]+}", Streams(dispatcher).store)
    return app
