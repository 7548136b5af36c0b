import json
import uuid
from contextlib import contextmanager

import jwt
import pytest

pytestmark = pytest.mark.service("keycloak")

CONTENT = "Budapest,Győr,Málaga\n" * 1000


class Person:
    """dms-verify, who has an account and no rights, on one of the hosts."""

    def __init__(self, platform):
        self.platform, self.client = platform, platform.client_of("keycloak")
        self.host, self.tickets = platform.host(self.client), f"{platform.workspace(self.client)}/person"
        self.password = platform.put_secret(self.client, "kerberos/verify-password")

    def request(self, site, path, *options):
        url = f"https://{self.platform.topology.sites[site].hostname}{path}"
        return self.platform.curl(self.client, url, *options, tickets=self.tickets)

    def ask_keycloak(self, endpoint, *fields):
        form = [word for field in ("client_id=dms-cli", *fields) for word in ("--data-urlencode", field)]
        return self.request("keycloak", f"/realms/dms/protocol/openid-connect/{endpoint}", *form)

    def sign_in(self, password_file):
        return self.ask_keycloak("token", "grant_type=password", "username=dms-verify", f"password@{password_file}")

    @contextmanager
    def signed_in(self):
        status, reply = self.sign_in(self.password)
        assert status == 200, reply
        tokens = json.loads(reply)
        yield tokens["access_token"]
        self.ask_keycloak("logout", "refresh_token@" + self.platform.put(self.client, tokens["refresh_token"]))


@pytest.fixture(scope="module")
def person(platform):
    return Person(platform)


@pytest.fixture(scope="module")
def bearer(platform, person):
    with person.signed_in() as token:
        yield "-H", "@" + platform.put(person.client, f"Authorization: Bearer {token}")


def test_kerberos_password_signs_in_to_keycloak_and_no_other_does(platform, person):
    assert "invalid_grant" in person.sign_in(platform.put(person.client, "wrong"))[1]
    with person.signed_in() as token:  # which also clears the count of failures
        assert jwt.decode(token, options={"verify_signature": False})["preferred_username"] == "dms-verify"


def test_landing_page_offers_the_authority(person):
    assert "ca.crt" in person.request("keycloak", "/")[1]
    assert (
        person.request("keycloak", "/ca.crt")[1]
        == person.host.file("/usr/local/share/ca-certificates/dms.crt").content_string
    )


@pytest.mark.service("ckan")
def test_token_is_the_same_person_in_ckan(person, bearer):
    status, reply = person.request("ckan", "/api/3/action/user_show", *bearer)
    assert (status, json.loads(reply)["result"]["name"]) == (200, "dms-verify")


@pytest.mark.service("hdfs-gateway")
def test_gateway_writes_with_a_token_and_reads_with_a_ticket(platform, person, bearer):
    file, ticket = f"/webhdfs/v1/user/dms-verify/{uuid.uuid4().hex}", ("--negotiate", "-u", ":")
    upload = ("-L", "-H", "Content-Type: application/octet-stream", "-T", platform.put(person.client, CONTENT))
    person.host.check_output("kinit -c %s dms-verify < %s", person.tickets, person.password)
    try:
        assert person.request("hdfs-gateway", f"{file}?op=CREATE", *upload, *bearer)[0] == 201
        assert person.request("hdfs-gateway", f"{file}?op=OPEN", *ticket) == (200, CONTENT)
    finally:
        person.request("hdfs-gateway", f"{file}?op=DELETE", "-X", "DELETE", *bearer)


@pytest.mark.service("hdfs-gateway")
def test_gateway_refuses_strangers_and_other_homes(person, bearer):
    home = "/webhdfs/v1/user/admin?op=LISTSTATUS"
    assert person.request("hdfs-gateway", f"{home}&user.name=admin")[0] == 401
    assert "Permission denied" in person.request("hdfs-gateway", home, *bearer)[1]
    assert person.request("hdfs-gateway", f"{home}&doas=admin", *bearer)[0] == 403


@pytest.mark.service("ranger")
def test_same_password_signs_in_to_ranger(platform, person):
    form = ("-d", "username=dms-verify", "--data-urlencode")
    assert person.request("ranger", "/login", *form, f"password@{person.password}")[0] == 200
