"""What the platform keeps in the Vault on this host, apart from people's own entries."""

from __future__ import annotations

import json
import time
from collections.abc import Sequence
from typing import Any

from ..module_utils import vault_keys
from ..module_utils.comparing import covers, differing
from ..module_utils.host import Host, execute
from ..module_utils.unseen import first_contact, is_still_to_make
from ..module_utils.vault import Declined, Vault

DOCUMENTATION = """
module: vault_objects
short_description: Converge Vault's mounts, policies, settings and logins
description: It removes nothing, and never mounts a path again, since that would lose what is under it.
options:
  mounts: {description: "For each of audit, auth and mounts, the requests by path.", type: dict, required: true}
  people: {description: The auth mount whose name for the caller replaces PERSON in a policy., required: true}
  policies: {description: "For each name, the rules by path.", type: dict, required: true}
  settings: {description: What to write at each path. Vault must show it the same way., type: dict, required: true}
  users: {description: The userpass logins by name. Each has token_bound_cidrs., type: dict, required: true}
  passwords: {description: Their passwords., type: dict, required: true}
"""

_ARGUMENTS = {
    **{name: {"type": "dict", "required": True} for name in ("mounts", "policies", "settings", "users")},
    "people": {"required": True},
    "passwords": {"type": "dict", "required": True, "no_log": True},
}
_UPGRADE_TIME = 60  # seconds


def converge(host: Host) -> None:
    is_planned = is_still_to_make(host, "vault", "vault") and not vault_keys.KEYS.exists()
    with first_contact(host, "Vault's objects"):
        objects = Objects(host, None if is_planned else Vault(vault_keys.read().root_token))
        objects.converge_mounts()
    objects.converge_policies()
    for path, wanted in host.params["settings"].items():
        objects.converge(path, wanted)
    for name, wanted in host.params["users"].items():
        objects.converge_user(name, wanted, host.params["passwords"][name])


class Objects:
    def __init__(self, host: Host, vault: Vault | None) -> None:
        """A plan has no `vault` to ask before the first apply."""
        self.host, self.params, self.vault = host, host.params, vault
        self.new_mounts: list[str] = []

    def converge_mounts(self) -> None:
        for kind, mounts in sorted(self.params["mounts"].items()):  # audit first, so that it has the rest
            found = self._read(f"sys/{kind}")
            for path, wanted in mounts.items():
                if f"{path}/" not in found:
                    self._write(f"sys/{kind}/{path}", wanted, "create")
                    self.new_mounts.append(f"auth/{path}/" if kind == "auth" else f"{path}/")

    def converge_policies(self) -> None:
        accessor = self._read("sys/auth").get(f"{self.params['people']}/", {}).get("accessor")
        person = f"{{{{identity.entity.aliases.{accessor}.name}}}}"
        for name, rules in self.params["policies"].items():
            text = json.dumps({"path": rules}, indent=2, sort_keys=True).replace("PERSON", person)
            self.converge(f"sys/policies/acl/{name}", {"policy": text})

    def converge(self, path: str, wanted: dict[str, Any]) -> None:
        if not covers(found := self._read(path), wanted):
            self._write(path, wanted, "update" if found else "create", differing(found, wanted))

    def converge_user(self, name: str, wanted: dict[str, Any], password: str) -> None:
        found = self._read(path := f"auth/userpass/users/{name}")
        if not (covers(found, wanted) and _signs_in(name, password, wanted["token_bound_cidrs"][0])):
            differences = (differing(found, wanted) or ["password"]) if found else []
            self._write(path, {**wanted, "password": password}, "update" if found else "create", differences)

    def _read(self, path: str) -> dict[str, Any]:
        # A plan could not read under a new mount, and must list what apply does.
        return {} if path.startswith(tuple(self.new_mounts)) else dict(self._ask("GET", path).get("data") or {})

    def _write(self, path: str, body: dict[str, Any], action: str, differences: Sequence[str] = ()) -> None:
        if self.host.change(f"Vault's {path}", action, differences):
            self._ask("POST", path, body)

    def _ask(self, method: str, path: str, body: Any = None) -> Any:
        deadline = time.monotonic() + _UPGRADE_TIME
        while self.vault:
            try:
                return self.vault(method, path, body)
            except Declined as refusal:
                # A new KV engine declines everything until it has set up its versioning.
                if "Upgrading from non-versioned" not in str(refusal) or time.monotonic() > deadline:
                    raise
            time.sleep(0.1)
        return {}


def _signs_in(name: str, password: str, address: str) -> bool:
    """Vault never shows a password again, so it is tried."""
    try:
        Vault()("POST", f"auth/userpass/login/{name}", {"password": password}, {"X-Forwarded-For": address})
    except Declined:
        return False
    return True


if __name__ == "__main__":
    execute(converge, _ARGUMENTS)
