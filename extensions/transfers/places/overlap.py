"""Many requests for one file at once, with the answers in order."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterable, Awaitable, Callable

from .place import WINDOW, Chunks


async def overlapped[T](requests: AsyncIterable[tuple[int, Awaitable[T]]]) -> AsyncGenerator[T]:
    """Each request comes with its size. None starts more than a window ahead of the oldest."""
    waiting: deque[tuple[int, asyncio.Future[T]]] = deque()
    under_way = 0
    try:
        async for size, request in requests:
            waiting.append((size, asyncio.ensure_future(request)))
            under_way += size
            while waiting and (under_way >= WINDOW or waiting[0][1].done()):
                yield await waiting[0][1]
                under_way -= waiting.popleft()[0]
        while waiting:
            yield await waiting[0][1]
            waiting.popleft()
    finally:
        for _, task in waiting:
            task.cancel()
        await asyncio.gather(*(task for _, task in waiting), return_exceptions=True)


def in_pieces(fetch: Callable[[int, int], Awaitable[bytes]], offset: int, size: int, piece: int) -> Chunks:
    async def requests() -> AsyncGenerator[tuple[int, Awaitable[bytes]]]:
        for start in range(offset, size, piece):
            yield piece, fetch(start, min(piece, size - start))

    return overlapped(requests())
