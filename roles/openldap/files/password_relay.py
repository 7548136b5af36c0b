#!/usr/bin/python3
"""Checks and changes passwords in the KDC, for OpenLDAP.

It takes the place of saslauthd, which needs a key for whatever the kernel calls this host, and cannot change one.
"""

import base64
import re
import socketserver
import subprocess
import sys
import tempfile
import threading

from pyasn1.codec.ber import decoder
from pyasn1.type import namedtype, tag, univ

KEYCLOAK = "cn=keycloak,ou=services,dc=dms"
PERSON = re.compile(rb"uid=([a-z][a-z0-9_-]*),ou=people,dc=dms")
PASSWORD_MODIFY = "1.3.6.1.4.1.4203.1.11.1"  # RFC 3062
SUCCESS, CONSTRAINT_VIOLATION, INSUFFICIENT_ACCESS = 0, 19, 50

_REQUEST = univ.Sequence(
    componentType=namedtype.NamedTypes(
        *(
            namedtype.OptionalNamedType(
                name, univ.OctetString().subtype(implicitTag=tag.Tag(tag.tagClassContext, tag.tagFormatSimple, number))
            )
            for number, name in enumerate(("user", "old", "new"))
        )
    )
)


def run(*command: str, typed: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(command, input=typed, capture_output=True, timeout=30)


def can_be_typed(password: bytes) -> bool:
    """Kerberos's programs read one line, and would quietly cut anything else short."""
    return 0 < len(password) < 1000 and not re.search(rb"[\0\r\n]", password)


def is_right(name: str, password: bytes) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        tickets = f"{folder}/tickets"
        return (
            can_be_typed(password)
            and not run("kinit", "-c", tickets, "--", name, typed=password + b"\n").returncode
            # Only the real KDC can issue a ticket that our own key opens.
            and not run("kvno", "-c", tickets, "-k", keytab, principal).returncode
        )


def change(request: bytes) -> tuple[int, str]:
    fields = {name: bytes(value) for name, value in decoder.decode(request, _REQUEST)[0].items() if value.isValue}
    person, password = PERSON.fullmatch(fields.get("user", b"")), fields.get("new", b"")
    if not (person and can_be_typed(password)):
        return CONSTRAINT_VIOLATION, "It takes a person, and a password of one line."
    login = ("-s", kdc, "-p", principal, "-k", "-t", keytab)
    done = run("kadmin", *login, "change_password", person[1].decode(), typed=(password + b"\n") * 2)
    if done.returncode and b"Cannot reuse password" not in done.stderr:  # then it is as they want it already
        return CONSTRAINT_VIOLATION, " ".join(done.stderr.decode().split())
    return SUCCESS, f"{person[1].decode()} has a new password."


class Check(socketserver.StreamRequestHandler):
    """saslauthd's protocol: four counted texts in, one out."""

    def handle(self) -> None:
        name, password, _, _ = (self.rfile.read(int.from_bytes(self.rfile.read(2), "big")) for _ in range(4))
        if name:  # a health probe sends nothing
            self.wfile.write(b"\0\2OK" if is_right(name.decode(), password) else b"\0\2NO")


class Change(socketserver.StreamRequestHandler):
    """The protocol of slapd's sock overlay."""

    def handle(self) -> None:
        lines = iter(lambda: self.rfile.readline().decode().rstrip("\n"), "")
        request = dict(line.split(": ", 1) for line in lines if ": " in line)
        if request.get("oid") != PASSWORD_MODIFY:
            self.wfile.write(b"CONTINUE\n")
            return
        if request.get("binddn") == KEYCLOAK:
            code, text = change(base64.b64decode(request["value"]))
        else:
            code, text = INSUFFICIENT_ACCESS, "Change a password in Keycloak, or with kpasswd."
        print(text, flush=True)
        self.wfile.write(f"RESULT\ncode: {code}\ninfo: {text}\n".encode())


class Server(socketserver.ThreadingUnixStreamServer):
    request_queue_size = 128


if __name__ == "__main__":
    sockets, principal, keytab, kdc = sys.argv[1:]
    threading.Thread(target=Server(f"{sockets}/change", Change).serve_forever, daemon=True).start()
    Server(f"{sockets}/check", Check).serve_forever()
