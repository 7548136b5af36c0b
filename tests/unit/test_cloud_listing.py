"""Pages that Nova sends only in a moment that no test can hold it in, read with the real SDK."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import openstack
import pytest

from dmsctl.cloud.stock import read_all


@pytest.fixture
def listed_from():
    pages = []

    class Nova(BaseHTTPRequestHandler):
        def do_GET(self):
            if "/servers" in self.path:
                page = pages.pop(0)
                links = [{"rel": "next", "href": f"{url}/servers?marker={last}"} for last in page[-1:]]
                body = {"servers": [{"id": name} for name in page], "servers_links": links}
            else:
                body = {"version": {"id": "v2.1", "status": "CURRENT", "links": [{"rel": "self", "href": url}]}}
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    def listed(*sent):
        pages.extend(sent)
        cloud = openstack.connection.Connection(auth_type="none", compute_endpoint_override=url)
        return [server.id for server in read_all(cloud.compute.servers)]

    with HTTPServer(("127.0.0.1", 0), Nova) as server:
        url = f"http://127.0.0.1:{server.server_port}/v2.1"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield listed
        server.shutdown()


def test_server_on_two_pages_counts_once(listed_from):
    assert listed_from(["a", "b"], ["b", "c"], []) == ["a", "b", "c"]


def test_list_is_read_again_when_a_page_repeats(listed_from):
    assert listed_from(["a"], ["a"], ["a"], ["b"], []) == ["a", "b"]
