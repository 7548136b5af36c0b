"""Usage: delayed_link.py PORT SECONDS. Passes a port on to SSH, with half the delay each way.

It limits no bandwidth, and does not model TCP's window.
"""

import asyncio
import sys
from collections import deque


class Side(asyncio.Protocol):
    def __init__(self) -> None:
        self.peer: asyncio.Future[asyncio.Transport] = asyncio.get_running_loop().create_future()
        self._on_the_way: deque[bytes] = deque()

    def data_received(self, data: bytes) -> None:
        self._on_the_way.append(data)
        asyncio.get_running_loop().call_later(float(sys.argv[2]) / 2, self._deliver)

    def connection_lost(self, _: Exception | None) -> None:
        self.data_received(b"")

    def _deliver(self) -> None:
        peer, data = self.peer.result(), self._on_the_way.popleft()
        peer.write(data) if data else peer.close()


async def serve() -> None:
    loop = asyncio.get_running_loop()

    async def join(client: asyncio.Transport, outer: Side) -> None:
        server, inner = await loop.create_connection(Side, "127.0.0.1", 22)
        inner.peer.set_result(client)
        outer.peer.set_result(server)
        client.resume_reading()

    class Outer(Side):
        def connection_made(self, transport: asyncio.BaseTransport) -> None:
            assert isinstance(transport, asyncio.Transport)
            transport.pause_reading()
            self._joining = loop.create_task(join(transport, self))

    await (await loop.create_server(Outer, port=int(sys.argv[1]))).serve_forever()


asyncio.run(serve())
