"""The ordinary clients, of the services on a host."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .process import Refusal, run

AUTHORITY = "/usr/local/share/ca-certificates/dms.crt"
_CURL = ("curl", "--disable", "--silent", "--show-error", "--fail-with-body", "--noproxy", "*", "--max-time", "20")


def curl(url: str, *options: str, env: dict[str, str] | None = None) -> str:
    # Reading the system's whole bundle takes 50 ms. curl still finds those authorities, one by one.
    done = run(*_CURL, "--cacert", AUTHORITY, url, *options, check=False, env=env or {})
    if done.returncode:
        last = done.stdout.strip().rpartition("\n")[2]
        detail = last[:300] if last.startswith("{") else ""
        raise Refusal(f"{url.partition('?')[0]} does not answer properly: {done.stderr.strip()} {detail}".strip())
    return done.stdout


@contextmanager
def ticket(principal: str, keytab: str) -> Iterator[dict[str, str]]:
    """Yield the environment in which a program acts as the principal."""
    with tempfile.TemporaryDirectory(dir=os.environ.get("RUNTIME_DIRECTORY", "/run")) as folder:
        credentials = {"KRB5CCNAME": f"FILE:{folder}/ticket"}
        done = run("kinit", "-k", "-t", keytab, principal, env=credentials, check=False, timeout=60)
        if done.returncode:
            raise Refusal(f"{principal} gets no ticket: {done.stderr.strip()}")
        yield credentials


def postgresql_runs() -> bool:
    return Path("/run/postgresql/.s.PGSQL.5432").exists()


def psql(script: str, database: str = "postgres", /, **variables: str) -> str:
    settings = [f"--set={name}={value}" for name, value in {"ON_ERROR_STOP": "1", **variables}.items()]
    options = ("--no-psqlrc", "--no-align", "--tuples-only", f"--dbname={database}")
    return run("psql", *options, *settings, stdin=f"{script};", user="postgres").stdout
