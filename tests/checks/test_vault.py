import json
import uuid

import pytest

pytestmark = pytest.mark.service("vault")


class Client:
    """Someone on one of the hosts. What is secret goes in files, since others can read a command line."""

    def __init__(self, platform):
        self.platform, self.host = platform, platform.client_of("vault")

    def ask(self, method, path, *options, body=None):
        url = f"https://{self.platform.topology.sites['vault'].inner_name}/v1/{path}"
        data = ("--data-binary", "@" + self.platform.put(self.host, json.dumps(body))) if body else ()
        status, reply = self.platform.curl(self.host, url, "-X", method, *options, *data)
        return status, json.loads(reply) if reply.startswith("{") else reply

    def sign_in(self, path, *options, body=None):
        status, reply = self.ask("POST", f"auth/{path}", *options, body=body)
        assert status == 200, reply
        return "-H", "@" + self.platform.put(self.host, f"X-Vault-Token: {reply['auth']['client_token']}")


@pytest.fixture(scope="module")
def client(platform):
    return Client(platform)


@pytest.fixture(scope="module")
def person(client, verifier):
    return client.sign_in("keycloak/login", body={"role": "person", "jwt": verifier})


def test_transfers_read_what_a_person_stores_and_cannot_change_it(platform, client, person):
    password = platform.put_secret(client.host, "vault/transfers-password")
    form = ("--data-urlencode", f"password@{password}")
    transfers, entry = client.sign_in("userpass/login/transfers", *form), f"dms-verify/{uuid.uuid4().hex}"
    try:
        assert client.ask("POST", f"credentials/data/{entry}", *person, body={"data": {"user": "Győző"}})[0] == 200
        status, reply = client.ask("GET", f"credentials/data/{entry}", *transfers)
        assert status == 200, reply
        assert reply["data"]["data"] == {"user": "Győző"}
        assert client.ask("DELETE", f"credentials/data/{entry}", *transfers)[0] == 403
    finally:
        client.ask("DELETE", f"credentials/metadata/{entry}", *person)


def test_person_cannot_look_beyond_their_own_entries(client, person):
    assert client.ask("GET", "credentials/data/dms-verify-2/cluster", *person)[0] == 403
    assert client.ask("LIST", "credentials/metadata/", *person)[0] == 403


def test_site_does_not_offer_the_seal(client):
    assert client.ask("GET", "sys/seal-status")[0] == 403
