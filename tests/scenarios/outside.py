"""The world beyond a site's firewall, on this machine's loopback: only its proxy knows the names under outside.test."""

import json
import os
import re
import socket
import ssl
import subprocess
import threading
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from select import select
from urllib.parse import urlsplit

from tests.scenarios.deployment import eventually

from dmsctl.secrets import authority

NAMES = [f"{name}.outside.test" for name in ("acme", "backup", "files", "idp")]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def listens(port):
    with socket.socket() as connection:
        return connection.connect_ex(("127.0.0.1", port)) == 0


class _Files(SimpleHTTPRequestHandler):
    def do_POST(self):
        self.server.posted.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_):
        pass


class Outside(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder, self.port = folder, free_port()
        self.proxy, self.authority = f"http://127.0.0.1:{self.port}", folder / "site-ca.pem"
        self.certificate, self.key = folder / "server.crt", folder / "server.key"
        issued = authority.issue(issuer := authority.new_authority("0" * 32), "outside", NAMES)
        for file, text in (
            (self.authority, issuer.certificate),
            (self.certificate, issued.certificate),
            (self.key, issued.key),
            (folder / "hosts", f"127.0.0.1 {' '.join(NAMES)}\n"),
        ):
            file.write_text(text)
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(self.certificate, self.key)

    def run(self, port, *command, **variables):
        process = subprocess.Popen(command, env={**os.environ, **variables}, stdout=subprocess.DEVNULL)
        self.callback(process.wait)
        self.callback(process.terminate)
        eventually(lambda: listens(port))

    def start_proxy(self, *also_allowed):
        """It refuses every name but these, so a lab stays sealed."""
        (self.folder / "allowed").write_text("".join(f"^{re.escape(name)}$\n" for name in (*NAMES, *also_allowed)))
        settings = f"""
            Listen 127.0.0.1
            Port {self.port}
            MaxClients 200
            LogFile "{self.folder}/proxy.log"
            LogLevel Connect
            Filter "{self.folder}/allowed"
            FilterType ere
            FilterDefaultDeny Yes
        """
        (file := self.folder / "proxy.conf").write_text(re.sub("(?m)^ +", "", settings))
        names = {"LD_PRELOAD": "libnss_wrapper.so", "NSS_WRAPPER_HOSTS": str(self.folder / "hosts")}
        self.run(self.port, "tinyproxy", "-d", "-c", file, **names)

    def start_proxy_for(self, lab, host):
        """Boot the lab, to learn where its image has its packages from. Return that address."""
        lab.dmsctl("apply", "--tags", "none")
        sources = re.findall(r"http://\S+", lab.ssh(host, "cat /etc/apt/sources.list"))
        self.start_proxy(*(urlsplit(url).hostname for url in sources))
        return sources[0]

    def asked_for(self, words):
        requests = re.findall(r"Request \(.*?\): (.*)", (self.folder / "proxy.log").read_text())
        return [request for request in requests if words in request]

    def serve(self, folder):
        """Return the address, and the list of what is posted there."""
        server = self.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), partial(_Files, directory=folder)))
        server.socket, server.posted = self.tls.wrap_socket(server.socket, server_side=True), []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.callback(server.shutdown)
        return f"https://files.outside.test:{server.server_port}", server.posted


class Front:
    """Gives one of a lab's sites a name and a certificate of the outside's."""

    def __init__(self, outside, sites, url):
        self._listener = outside.enter_context(socket.create_server(("127.0.0.1", 0)))
        self._outer, self._inner = outside.tls, ssl.create_default_context(cafile=sites.authority)
        self._site, self._is_up = urlsplit(url), True
        self.url = f"https://idp.outside.test:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    @contextmanager
    def down(self):
        self._is_up = False
        try:
            yield
        finally:
            self._is_up = True

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._relay, args=(self._listener.accept()[0],), daemon=True).start()

    def _relay(self, connection):
        with (
            suppress(OSError),
            self._outer.wrap_socket(connection, server_side=True) as client,
            socket.create_connection(("127.0.0.1", self._site.port)) as plain,
            self._inner.wrap_socket(plain, server_hostname=self._site.hostname) as server,
        ):
            while self._is_up:
                for end in select([client, server], [], [])[0]:
                    end.setblocking(False)  # what has come may be TLS's own
                    with suppress(ssl.SSLWantReadError):
                        if not ((data := end.recv(1 << 16)) and self._is_up):
                            return
                        (other := server if end is client else client).setblocking(True)
                        other.sendall(data)
