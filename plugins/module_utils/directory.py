"""The OpenLDAP on this host, and the shape of its entries."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from .process import Refusal

BASE = "dc=dms"
PEOPLE = f"ou=people,{BASE}"
GROUPS = f"ou=groups,{BASE}"
RECORD = "dmsRecord"
"""Only the institution's people have it. Their entries are the registrar's, and `apply` leaves them alone."""

Entry = dict[str, list[str]]


def person_dn(name: str) -> str:
    return f"uid={name},{PEOPLE}"


def person(name: str, shown: str, email: str | None) -> Entry:
    names = {"uid": [name], "cn": [shown], "sn": [shown]}
    return {"objectClass": ["inetOrgPerson", "dmsAccount"], **names, "mail": [email] if email else []}


def access(name: str, realm: str | None) -> Entry:
    """With no realm, the account is closed."""
    return {"dmsEnabled": ["TRUE" if realm else "FALSE"], "userPassword": [f"{{SASL}}{name}@{realm}"] if realm else []}


def differences(found: Entry, wanted: Entry) -> Entry:
    return {key: values for key, values in wanted.items() if {*values} != {*found.get(key, [])}}


class Directory:
    def __init__(self, url: str, login: tuple[str, str] | None = None) -> None:
        """With no login it is root's."""
        import ldap  # in check mode it may not be installed yet

        self._ldap, self._connection = ldap, ldap.initialize(url)
        self._ask(*(("simple_bind_s", *login) if login else ("sasl_external_bind_s",)))

    def close(self) -> None:
        self._connection.unbind_s()

    def entries(self) -> dict[str, Entry]:
        return {
            name: {key: [value.decode(errors="replace") for value in values] for key, values in entry.items()}
            for name, entry in self._ask("search_s", BASE, self._ldap.SCOPE_SUBTREE) or []
        }

    def write(self, name: str, entry: Entry, exists: bool) -> None:
        attributes = [(key, [value.encode() for value in values]) for key, values in entry.items()]
        if exists:
            self._ask("modify_s", name, [(self._ldap.MOD_REPLACE, *attribute) for attribute in attributes])
        else:
            self._ask("add_s", name, attributes)

    def move_members(self, group: str, joining: Collection[str], leaving: Collection[str]) -> None:
        moves = ((self._ldap.MOD_ADD, joining), (self._ldap.MOD_DELETE, leaving))
        if changes := [(verb, "member", [name.encode() for name in names]) for verb, names in moves if names]:
            self._ask("modify_s", group, changes)

    def delete(self, name: str) -> None:
        self._ask("delete_s", name)

    def _ask(self, operation: str, *arguments: Any) -> Any:
        try:
            return getattr(self._connection, operation)(*arguments)
        except self._ldap.LDAPError as error:
            if operation == "search_s" and isinstance(error, self._ldap.NO_SUCH_OBJECT):  # it is still empty
                return None
            reason = " ".join(error.args[0].get(key, "") for key in ("desc", "info"))
            raise Refusal(f"OpenLDAP refused {arguments[0] if arguments else 'root'}: {reason}") from None
