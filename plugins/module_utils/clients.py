"""The ordinary clients, which every host has."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from .host import Refusal, run


def curl(url: str, *options: str, env: dict[str, str] | None = None) -> str:
    flags = (
        "--disable",
        "--silent",
        "--show-error",
        "--fail-with-body",
        "--noproxy",
        "*",
        "--max-time",
        "20",
    )
    done = run("curl", *flags, *options, url, check=False, env=env or {})
    if done.returncode:
        detail = done.stdout[:300] if done.stdout.startswith("{") else ""
        raise Refusal(f"{url.partition('?')[0]} does not answer properly: {done.stderr.strip()} {detail}".strip())
    return done.stdout


@contextmanager
def ticket(principal: str, keytab: str) -> Iterator[dict[str, str]]:
    """Yield the environment in which a program acts as the principal."""
    with tempfile.TemporaryDirectory(dir="/run") as folder:
        credentials = {"KRB5CCNAME": f"FILE:{folder}/ticket"}
        done = run("kinit", "-k", "-t", keytab, principal, env=credentials, check=False, timeout=60)
        if done.returncode:
            raise Refusal(f"{principal} gets no ticket: {done.stderr.strip()}")
        yield credentials
