"""Sockets that nginx can reach."""

from pathlib import Path

from aiohttp import web


async def listen(runner: web.BaseRunner, path: str) -> None:
    await runner.setup()
    await web.UnixSite(runner, path).start()
    Path(path).chmod(0o666)  # it gives a caller no more than their token does
