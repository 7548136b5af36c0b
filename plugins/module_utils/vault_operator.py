"""What an operator would do with Vault's keys. Its unit runs `prepare` and `unseal` as root, around each start."""

from __future__ import annotations

import os
import shutil
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from . import vault_keys
from .process import FAILURES, Refusal
from .vault import URL, Declined, Vault
from .vault_keys import DRAFT, FOLDER, KEYS, Keys

_STORE = FOLDER / "store"
_ADVICE = f"Restore all of {FOLDER} from a backup. To start with no credentials, remove that folder and apply."


def prepare() -> None:
    """Discard a store whose initialisation was cut short. It was never unsealed, so it holds nothing."""
    if DRAFT.exists() and not KEYS.exists():
        for path in _STORE.iterdir():
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        DRAFT.unlink()


def unseal() -> None:
    vault = Vault()
    _wait_for(lambda: vault("GET", "sys/init"))
    initialised = vault("GET", "sys/init")["initialized"]
    if initialised and not KEYS.exists():
        raise Refusal(f"Vault has data, but {KEYS} is missing.\n  {_ADVICE}")
    if KEYS.exists() and not initialised:
        raise Refusal(f"Vault has keys, but its data in {_STORE} is missing.\n  {_ADVICE}")
    if not initialised:
        vault_keys.begin()
        made = vault("PUT", "sys/init", {"secret_shares": 1, "secret_threshold": 1})
        vault_keys.keep(Keys(made["keys"][0], made["root_token"]))
    vault("PUT", "sys/unseal", {"key": vault_keys.read().unseal_key})
    _wait_for(lambda: vault("GET", "sys/health"))


def client(program: str, *arguments: str) -> None:
    """Become Vault's own client, with the root token."""
    settings = {"VAULT_ADDR": URL, "VAULT_TOKEN": vault_keys.read().root_token}
    os.execve(program, ["vault", *arguments], {**os.environ, **settings})


def _wait_for(answer: Callable[[], object]) -> None:
    """The unit's TimeoutStartSec bounds this."""
    while Path("/proc", os.environ["MAINPID"]).exists():
        with suppress(ConnectionError, Declined):
            answer()
            return
        time.sleep(0.05)
    raise Refusal("Vault stopped before it was unsealed.")


if __name__ == "__main__":
    steps: dict[str, Callable[..., None]] = {"prepare": prepare, "unseal": unseal, "client": client}
    try:
        steps[sys.argv[1]](*sys.argv[2:])
    except FAILURES as failure:
        sys.exit(str(failure))
