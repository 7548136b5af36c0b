import json
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.x509.verification import PolicyBuilder, Store

from dmsctl.errors import BadInput
from dmsctl.secrets import authority, generate
from dmsctl.secrets.keytab import string_to_key
from dmsctl.secrets.store import SecretStore

PORTAL = "domain: a.test\nhosts:\n  web: {services: [ckan]}\n"


def test_key_derivation_matches_rfc_3962():
    key = string_to_key("password", "ATHENA.MIT.EDUraeburn", iterations=1200)
    assert key.hex() == "55a6ac740ad17b4846941051e1e8b0a7548d93b0ab30a8bc3ff16280382b8c2a"


def test_secrets_are_made_once_and_certificates_follow_their_names(write):
    topology, values = write(PORTAL).topology, {}
    generate.fill(values, topology, "id", {"web": ["web.a.test"]})
    first = dict(values)
    generate.fill(values, topology, "id", {"web": ["web.a.test"]})
    assert values == first

    generate.fill(values, topology, "id", {"web": ["web.a.test", "data.example.org"]})
    assert {name.rpartition("/")[0] for name in values if values[name] != first[name]} == {"hosts/web"}
    root, leaf = (x509.load_pem_x509_certificate(values[f"{n}/certificate"].encode()) for n in ("ca", "hosts/web"))
    PolicyBuilder().store(Store([root])).build_server_verifier(x509.DNSName("data.example.org")).verify(leaf, [])


def test_certificate_is_renewed_before_it_ends():
    issued = authority.issue(authority.new_authority("id"), "web", ["web"]).certificate
    assert authority.still_serves(issued, ["web"], datetime.now(UTC) + timedelta(days=700))
    assert not authority.still_serves(issued, ["web"], datetime.now(UTC) + timedelta(days=800))


def test_store_makes_a_private_key_and_ansible_vault_opens_it(write, run):
    store, told = SecretStore(write(PORTAL)), []
    with store.edit(told.append) as values:
        values["a/b"] = "p{{ 7*7 }}"
    assert str(store.key_file) in told[0]
    assert store.key_file.stat().st_mode & 0o077 == 0
    shown = run("ansible-vault", "decrypt", "--output=-", "--vault-password-file", store.key_file, store.file)
    assert json.loads(shown) == {"format": 1, "secrets": {"a/b": "p{{ 7*7 }}"}}


@pytest.mark.parametrize("key", [None, "", "another key"])
def test_wrong_key_is_named_and_loses_nothing(write, key):
    store = SecretStore(write(PORTAL))
    with store.edit(print) as values:
        values["a"] = "1"
    before = store.file.read_bytes()
    store.key_file.unlink() if key is None else store.key_file.write_text(key)
    with pytest.raises(BadInput, match=store.key_file.name), store.edit(print) as values:
        values["b"] = "2"
    assert store.file.read_bytes() == before


@pytest.mark.parametrize("name", ["ca/key", "ckan/token-secret", "ckan/api-token", "ckan/admin-password"])
def test_value_that_would_break_the_platform_is_refused(write, name):
    generate.fill(values := {}, write(PORTAL).topology, "id", {})
    with pytest.raises(BadInput, match=name):
        generate.check_settable(values, name, "short")
