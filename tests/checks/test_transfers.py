import json
import time
import uuid

import pytest

pytestmark = pytest.mark.service("transfers")


@pytest.fixture(scope="module")
def ask(platform, verifier):
    client, site = platform.client_of("nifi"), platform.topology.sites["nifi"]
    login = ("-H", "@" + platform.put(client, f"Authorization: Bearer {verifier}"))

    def ask(method, path, body=None):
        url, data = f"https://{site.inner_name}/transfers/v1/{path}", ("-d", json.dumps(body)) if body else ()
        status, reply = platform.curl(client, url, "-X", method, *login, *data)
        assert status == 200, reply
        return json.loads(reply)

    return ask


def outcome(ask, source, target):
    transfer, deadline = ask("POST", "transfers", {"source": source, "target": target}), time.monotonic() + 120
    try:
        while not transfer["finished"]:
            assert time.monotonic() < deadline, f"The transfer is still {transfer['state']}. {transfer['cause']}"
            time.sleep(0.2)
            transfer = ask("GET", f"transfers/{transfer['id']}")
    finally:
        ask("DELETE", f"transfers/{transfer['id']}")
    return transfer["cause"]


@pytest.mark.service("namenode")
def test_transfer_reaches_hdfs_with_its_users_rights(ask):
    assert "user=dms-verify" in outcome(ask, "hdfs:/user/admin", "hdfs:/user/dms-verify")


@pytest.mark.service("ckan")
def test_transfer_reaches_ckan(ask):
    assert "does not exist" in outcome(ask, f"ckan:{uuid.uuid4().hex}", "ckan:dms-verify")


@pytest.mark.service("namenode")
def test_url_cannot_lead_to_the_platform_itself(ask):
    assert "private address" in outcome(ask, "http://127.0.0.1:8470/", "hdfs:/user/dms-verify")


def test_stored_logins_can_be_listed(ask):
    assert ask("GET", "credentials") == {"credentials": []}
