"""CKAN from this machine, at the address that `apply` prints."""

import json
import socket
import ssl
import uuid
from urllib.parse import urlsplit

from tests.scenarios.deployment import run


class Portal:
    def __init__(self, deployment):
        self.url = next(
            row["url"] for row in deployment.json("status", expect=None)["services"] if row["name"] == "ckan"
        )
        self.token = deployment.secret("ckan/api-token")
        self.authority = deployment.folder.parent / f"{deployment.folder.name}.crt"
        self.authority.write_text(deployment.secret("ca/certificate"))

    def curl(self, path, *options, token=True):
        """Return the command line, and what it needs on standard input."""
        header = f"Authorization: {self.token if token is True else token}" if token else ""
        url = path if "://" in path else self.url + path
        return ["curl", "-sS", "--noproxy", "*", "--cacert", self.authority, "-H", "@-", *options, url], header

    def request(self, path, *options, token=True):
        command, header = self.curl(path, *options, "-w", "\n%{http_code}", token=token)
        body, _, status = run(*command, stdin=header).stdout.rpartition("\n")
        return int(status), body

    def attempt(self, action, /, token=True, **arguments):
        options = ("-H", "Content-Type: application/json", "--data-raw", json.dumps(arguments))
        return self.request(f"/api/3/action/{action}", *options, token=token)

    def call(self, action, /, **arguments):
        status, body = self.attempt(action, **arguments)
        assert status == 200, body
        return json.loads(body)["result"]

    def dataset(self, **fields):
        organization = self.call("organization_create", name=(name := f"test-{uuid.uuid4().hex}"))
        return self.call("package_create", name=name, owner_org=organization["id"], **fields)

    def user_token(self, organization=None, role="member"):
        name = f"user-{uuid.uuid4().hex}"
        self.call("user_create", name=name, email=f"{name}@example.org", password=uuid.uuid4().hex)
        if organization:
            self.call("organization_member_create", id=organization, username=name, role=role)
        return self.call("api_token_create", user=name, name="test")["token"]

    def upload(self, dataset, file, *options, token=True):
        form = ("-F", f"package_id={dataset['id']}", "-F", f"upload=@{file}")
        status, body = self.request("/api/3/action/resource_create", *form, *options, token=token)
        return status, json.loads(body)

    def begin_upload(self, dataset, size, token=True):
        """Send an upload's headers. Return the connection, and what goes before and after the file."""
        head = (
            f'--edge\r\nContent-Disposition: form-data; name="package_id"\r\n\r\n{dataset["id"]}\r\n'
            '--edge\r\nContent-Disposition: form-data; name="upload"; filename="data.bin"\r\n\r\n'
        ).encode()
        tail, address = b"\r\n--edge--\r\n", urlsplit(self.url)
        connection = ssl.create_default_context(cafile=self.authority).wrap_socket(
            socket.create_connection(("127.0.0.1", address.port), timeout=120), server_hostname=address.hostname
        )
        lines = [
            "POST /api/3/action/resource_create HTTP/1.1",
            f"Host: {address.netloc}",
            "Connection: close",
            "Content-Type: multipart/form-data; boundary=edge",
            f"Content-Length: {len(head) + size + len(tail)}",
            *([f"Authorization: {self.token if token is True else token}"] if token else []),
        ]
        connection.sendall("\r\n".join([*lines, "", ""]).encode())
        return connection, head, tail
