import pytest

pytestmark = pytest.mark.service("kerberos")


def kinit(platform, client, password_file):
    return platform.host(client).run("kinit -c MEMORY:check dms-verify < %s", password_file)


def test_password_gets_a_ticket(platform):
    client = platform.client_of("kerberos")
    attempt = kinit(platform, client, platform.put_secret(client, "kerberos/verify-password"))
    assert attempt.succeeded, attempt.stderr


def test_wrong_password_is_refused(platform):
    client = platform.client_of("kerberos")
    assert "Password incorrect" in kinit(platform, client, platform.put(client, "wrong")).stderr
