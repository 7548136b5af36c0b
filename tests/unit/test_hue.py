import hashlib
import runpy
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import requests

from dmsctl.artifacts.image import current_digest, repository_of
from dmsctl.collection import COLLECTION
from dmsctl.errors import Failure
from dmsctl.model.problems import InvalidFile
from dmsctl.prepare import download_first

PLATFORM = "domain: a.test\nhosts:\n  one: {services: [kerberos, namenode, datanode, keycloak, hue]}\n"
IMAGE = "hue: {image: 'gethue/hue:4.12.0'}\n"
DIGEST = "sha256:" + "a" * 64
OTHER_PROVIDER = "ckan: {settings: {ckan.oauth2.issuer: 'https://id.example.org'}}\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PLATFORM + "hue: {image: gethue/hue}", "not an image with a tag or a digest"),
        (PLATFORM + "hue: {image: 'docker://gethue/hue:4'}", "not an image with a tag or a digest"),
        (PLATFORM + "hue: {image: '--debug:1'}", "not an image with a tag or a digest"),
        (PLATFORM + "hue: {image: 'a:1', version: 4.12.0}", "Put the version in hue.image"),
        (PLATFORM + f"hue: {{image: 'a:1', archive: {{url: a.tar, sha256: {'a' * 64}}}}}", "together with hue.image"),
        (PLATFORM + "  two: {services: [namenode]}\n" + IMAGE, "namenode is on 2 hosts"),
        (PLATFORM.replace("keycloak", "ckan") + IMAGE + OTHER_PROVIDER, "hue needs keycloak"),
    ],
)
def test_mistake_is_named(write, text, message):
    with pytest.raises(InvalidFile) as invalid:
        write(text).topology  # noqa: B018
    assert any(message in f"{problem.message} {problem.advice}" for problem in invalid.value.problems)


def test_apply_stops_first_thing_when_no_release_is_named(write):
    with pytest.raises(Failure, match="no default release"):
        download_first(write(PLATFORM))


@pytest.mark.parametrize("repository", ["hue", "gethue/hue", "registry.example.org:5000/team/hue"])
@pytest.mark.parametrize("choice", [":4.12.0", f"@{DIGEST}", f":4.12.0@{DIGEST}"])
def test_image_is_pulled_by_its_repository_and_digest(write, repository, choice):
    image = write(PLATFORM + f"hue: {{image: '{repository}{choice}'}}").platform.hue.image
    assert repository_of(image) == repository
    assert "@" not in choice or current_digest(image) == DIGEST


def test_archive_of_hues_folder_alone_is_refused_and_not_pinned(write, tmp_path):
    with tarfile.open(file := tmp_path / "hue.tar", "w") as archive:
        archive.addfile(tarfile.TarInfo("hue/build/env/bin/hue"))
    digest = hashlib.sha256(file.read_bytes()).hexdigest()
    environment = write(PLATFORM + f"hue: {{archive: {{url: {file}, sha256: '{digest}'}}}}")
    with pytest.raises(Failure, match="must be a whole system"):
        download_first(environment)
    assert not list(environment.folder.glob("locks/*"))


def test_requests_for_the_first_namenode_reach_the_active_one(monkeypatch):
    class NameNode(BaseHTTPRequestHandler):
        def do_GET(self):
            is_active = self.server is active
            self.send_response(200 if is_active else 403)
            self.end_headers()
            self.wfile.write(self.path.encode() if is_active else b'{"exception":"StandbyException"}')

    monkeypatch.setattr(requests.Session, "request", requests.Session.request)  # put back afterwards
    with HTTPServer(("127.0.0.1", 0), NameNode) as first, HTTPServer(("127.0.0.1", 0), NameNode) as second:
        for server in (first, second):
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        urls = [f"http://127.0.0.1:{server.server_port}" for server in (first, second)]
        runpy.run_path(COLLECTION / "roles/hue/files/dms_hue/failover.py")["install"](urls)
        active = second
        assert requests.get(f"{urls[0]}/webhdfs/v1/a?op=OPEN").text == "/webhdfs/v1/a?op=OPEN"
        second.shutdown()
        second.server_close()
        active = first
        assert requests.get(f"{urls[0]}/webhdfs/v1/b").text == "/webhdfs/v1/b"
        first.shutdown()
