"""Runs on a lab host. It writes down each call, and answers with the status that a file names."""

import json
import ssl
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class Receiver(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body, status = self.rfile.read(int(self.headers["Content-Length"])), int(Path("/root/status").read_text())
        with Path("/root/calls").open("a") as calls:
            call = {"path": self.path, "headers": dict(self.headers), "body": body.decode(), "status": status}
            calls.write(f"{json.dumps(call)}\n")
        self.send_response_only(status)
        self.send_header("Content-Length", "0")
        self.end_headers()


if __name__ == "__main__":
    tls, server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ThreadingHTTPServer(("", 8999), Receiver)
    tls.load_cert_chain("/etc/dms/tls/host.crt", "/etc/dms/tls/host.key")
    server.socket = tls.wrap_socket(server.socket, server_side=True)
    server.serve_forever()
