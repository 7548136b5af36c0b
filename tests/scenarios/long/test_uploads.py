import hashlib
import json
import random
import time

import pytest
from tests.scenarios.deployment import eventually

MB = 1 << 20
LIMIT = 64 * MB


@pytest.fixture(scope="module")
def dataset(portal):
    return portal.dataset(private=True)


def random_file(folder, size):
    (file := folder / "data.bin").write_bytes(random.Random(size).randbytes(size))
    return file


def digest_of_download(portal, resource, folder):
    assert portal.request(resource["url"], "-o", folder / "download")[0] == 200
    return hashlib.sha256((folder / "download").read_bytes()).digest()


def stored(lab):
    """Return the named files, and the nameless ones that are still open."""
    return lab.ssh("ckan", "find /srv/dms/ckan/storage /srv/dms/nginx -type f; ls -l /proc/*/fd | grep storage/#; true")


@pytest.mark.parametrize("size", [0, 999_000, LIMIT])
@pytest.mark.parametrize("options", [(), ("-H", "Transfer-Encoding: chunked")], ids=["with length", "chunked"])
def test_file_up_to_the_limit_arrives_whole(portal, dataset, tmp_path, size, options):
    status, reply = portal.upload(dataset, file := random_file(tmp_path, size), *options)
    assert status == 200, reply
    assert digest_of_download(portal, reply["result"], tmp_path) == hashlib.sha256(file.read_bytes()).digest()


def test_one_byte_too_many_is_refused_and_leaves_nothing(lab, portal, dataset, tmp_path):
    before = stored(lab)
    status, reply = portal.upload(dataset, random_file(tmp_path, LIMIT + 1))
    assert (status, reply["error"]["upload"]) == (409, ["File upload too large"])
    eventually(lambda: stored(lab) == before, timeout=10)


@pytest.mark.parametrize(
    ("who", "size", "status"),
    [("nobody", LIMIT, 403), ("forged", LIMIT, 403), ("reader", LIMIT, 403), ("admin", 2 * LIMIT, 413)],
)
def test_refusal_comes_from_the_headers_alone(portal, dataset, who, size, status):
    token = portal.user_token(dataset["owner_org"]) if who == "reader" else {"admin": True, "forged": "a.b.c"}.get(who)
    connection, _, _ = portal.begin_upload(dataset, size, token)
    with connection:
        head, _, body = connection.recv(65536).partition(b"\r\n\r\n")
    assert head.startswith(f"HTTP/1.1 {status}".encode())
    assert json.loads(body)["error"]["message"]


def test_aborted_upload_leaves_nothing(lab, portal, dataset):
    before, resources = stored(lab), portal.call("package_show", id=dataset["id"])["num_resources"]
    connection, head, _ = portal.begin_upload(dataset, LIMIT)
    with connection:
        connection.sendall(head + bytes(8 * MB))
        eventually(lambda: "storage/#" in stored(lab))
    eventually(lambda: stored(lab) == before, timeout=10)
    assert portal.call("package_show", id=dataset["id"])["num_resources"] == resources


def test_slow_uploads_outlast_a_minute_and_a_stall_while_pages_answer(lab, portal, dataset, tmp_path):
    content = random.Random(1).randbytes(13 * MB)
    editor = portal.user_token(dataset["owner_org"], "editor")
    uploads = [portal.begin_upload(dataset, len(content), editor) for _ in range(4)]
    for connection, head, _ in uploads:
        connection.sendall(head)
    for step in range(13):
        for connection, _, _ in uploads:
            connection.sendall(content[step * MB : (step + 1) * MB])
        assert portal.request("/dataset/", "--max-time", "30", token=None)[0] == 200
        time.sleep(15 if step == 6 else 4)
    idle = "SELECT count(*) FROM pg_stat_activity WHERE state = 'idle in transaction' AND usename = 'ckan'"
    assert lab.ssh("ckan", "cd /; runuser -u postgres -- psql -At", stdin=idle) == "0"
    for connection, _, tail in uploads:
        with connection:
            connection.sendall(tail)
            reply = connection.makefile("rb").read()
        resource = json.loads(reply.partition(b"\r\n\r\n")[2])["result"]
        assert digest_of_download(portal, resource, tmp_path) == hashlib.sha256(content).digest()


def test_download_is_sent_by_nginx_to_those_who_may_read_it(portal, dataset, tmp_path):
    (page := tmp_path / "page.html").write_text("<script>alert(1)</script>")
    resource = portal.upload(dataset, page)[1]["result"]
    status, reply = portal.request(resource["url"], "-i", "-r", "1-6", token=portal.user_token(dataset["owner_org"]))
    assert (status, reply[-6:]) == (206, "script")
    assert "Content-Security-Policy: sandbox" in reply
    assert "private" in reply
    assert "public" not in reply
    assert portal.request(resource["url"], token=portal.user_token())[0] in (403, 404)
    path = f"{resource['id'][:3]}/{resource['id'][3:6]}/{resource['id'][6:]}"
    assert portal.request(f"/_dms/files/{path}")[0] == 404
