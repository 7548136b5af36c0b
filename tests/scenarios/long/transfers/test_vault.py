"""Vault as people, the transfer service and the operator use it. Each test leaves it as it found it."""

import json
from contextlib import contextmanager
from functools import cache

import pytest
import yaml
from tests.scenarios.deployment import eventually
from tests.scenarios.people import Sites

pytestmark = pytest.mark.release

HOST, FOLDER = "nifi", "/srv/dms/vault"
ENTRY, STORED = "ana/vault-test", {"key": "-----BEGIN\nnot-for-the-log Győr\n"}
OPEN_KEYS = f"openssl enc -d -aes-256-cbc -pbkdf2 -base64 -pass file:/etc/vault/seal-secret -in {FOLDER}/keys"


class Vault:
    def __init__(self, lab):
        self.lab, self.sites = lab, Sites(lab)
        self.domain = yaml.safe_load(lab.file.read_text())["domain"]
        self.person = cache(self.sites.person)
        self.url = next(row["url"] for row in lab.json("status", expect=None)["services"] if row["name"] == "vault")

    def ask(self, token, method, path, body=None):
        return self.sites.session().request(
            method, f"{self.url}/v1/{path}", json=body, headers={"X-Vault-Token": token}
        )

    def log_in(self, jwt):
        return self.ask(None, "POST", "auth/keycloak/login", {"role": "person", "jwt": jwt})

    def token_of(self, name):
        return self.log_in(self.sites.token(name, self.person(name).password)).json()["auth"]["client_token"]

    def read(self, token):
        reply = self.ask(token, "GET", f"credentials/data/{ENTRY}")
        return reply.json()["data"]["data"] if reply.ok else None

    def ask_from_host(self, token, *requests):
        def config(method, path, body=None):
            options = {
                "url": f"https://vault.{self.domain}/v1/{path}",
                "request": method,
                "header": f"X-Vault-Token: {token}",
                "data": json.dumps(body or {}),
                "noproxy": "*",
            }
            return "".join(f"{key} = {json.dumps(value)}\n" for key, value in options.items())

        replies = self.lab.ssh(HOST, "curl -sS --config -", stdin="next\n".join(config(*each) for each in requests))
        return [json.loads(line) for line in replies.splitlines()]


@pytest.fixture(scope="module")
def vault(transfers):
    return Vault(transfers)


@pytest.fixture(scope="module")
def ana(vault):
    token = vault.token_of("ana")
    assert vault.ask(token, "POST", f"credentials/data/{ENTRY}", {"data": STORED}).ok
    yield token
    assert vault.ask(vault.token_of("ana"), "DELETE", f"credentials/metadata/{ENTRY}").ok


def test_person_keeps_one_version_and_can_delete_it(vault, ana):
    data, metadata = "credentials/data/ana/renewed", "credentials/metadata/ana/renewed"
    for key in ("old", "new" * 30_000):
        assert vault.ask(ana, "POST", data, {"data": {"key": key}}).ok
    assert vault.ask(ana, "GET", data).json()["data"]["data"] == {"key": key}
    assert vault.ask(ana, "GET", f"{data}?version=1").status_code == 404
    assert vault.ask(ana, "POST", metadata, {"max_versions": 5}).status_code == 403
    assert "renewed" in vault.ask(ana, "LIST", "credentials/metadata/ana").json()["data"]["keys"]
    assert vault.ask(ana, "DELETE", metadata).ok
    assert vault.ask(ana, "GET", metadata).status_code == 404


@pytest.mark.parametrize("name", ["bence", "marta"])
def test_nobody_else_reaches_an_entry_not_even_an_admin(vault, ana, name):
    other = vault.token_of(name)
    for method, path in (
        *((method, f"{kind}/{ENTRY}") for method in ("GET", "POST", "DELETE") for kind in ("data", "metadata")),
        ("LIST", "metadata/ana/"),
        ("LIST", "metadata/"),
        ("GET", f"data/{name}/..%2f{ENTRY}"),
    ):
        assert vault.ask(other, method, f"credentials/{path}", {"data": {}}).status_code == 403, (method, path)
    assert vault.read(ana) == STORED


def test_name_that_starts_like_ones_own_is_anothers(vault, ana):
    for path in ("ana-2/cluster", "an/cluster", "ana"):
        assert vault.ask(ana, "POST", f"credentials/data/{path}", {"data": STORED}).status_code == 403
    assert vault.ask(ana, "LIST", "credentials/metadata/ana-2/").status_code == 403


@contextmanager
def made_in_keycloak(sites, kind, search, body):
    sites.administer("POST", f"/dms/{kind}", body)
    [made] = sites.administer("GET", f"/dms/{kind}?{search}")
    try:
        yield
    finally:
        sites.administer("DELETE", f"/dms/{kind}/{made['id']}")


def test_token_of_another_client_is_refused_even_if_it_names_vault(vault):
    config = {"included.custom.audience": "vault", "access.token.claim": "true"}
    mapper = {"name": "aud", "protocol": "openid-connect", "protocolMapper": "oidc-audience-mapper", "config": config}
    client = {"clientId": "other", "publicClient": True, "directAccessGrantsEnabled": True, "protocolMappers": [mapper]}
    with made_in_keycloak(vault.sites, "clients", "clientId=other", client):
        refusal = vault.log_in(vault.sites.token("ana", vault.person("ana").password, client="other"))
    assert (refusal.status_code, '"azp"' in refusal.json()["errors"][0]) == (400, True)


def test_account_made_in_keycloak_itself_is_nobody(vault):
    user = {"username": "cecil", "enabled": True, "credentials": [{"type": "password", "value": "made by an admin"}]}
    with made_in_keycloak(vault.sites, "users", "exact=true&username=cecil", user):
        refusal = vault.log_in(vault.sites.token("cecil", "made by an admin"))
    assert (refusal.status_code, '"sub"' in refusal.json()["errors"][0]) == (400, True)


def test_transfers_only_read_and_only_from_the_hosts(transfers, vault, ana):
    login, password = "auth/userpass/login/transfers", {"password": transfers.secret("vault/transfers-password")}
    assert vault.ask(None, "POST", login, password).status_code == 403
    guesses = [("POST", login, {"password": "wrong"})] * 6  # Vault's own default locks after five
    *refusals, granted = vault.ask_from_host("", *guesses, ("POST", login, password))
    assert refusals == [{"errors": ["invalid username or password"]}] * 6
    assert (granted["auth"]["lease_duration"], granted["auth"]["policies"]) == (3600, ["transfers"])
    token, entry = granted["auth"]["client_token"], f"credentials/data/{ENTRY}"
    read, *refusals = vault.ask_from_host(token, ("GET", entry), ("POST", entry), ("LIST", "credentials/metadata/"))
    assert read["data"]["data"] == STORED
    assert ["permission denied" in refusal["errors"][0] for refusal in refusals] == [True, True]
    assert vault.read(token) is None


def test_site_offers_no_administration(vault):
    for path in ("sys/init", "sys/unseal", "sys/generate-root/attempt", "credentials/data/..%2f..%2fsys/init"):
        assert "not offered here" in vault.ask(None, "GET", path).text


def test_keys_and_entries_are_in_no_log_and_not_plain_on_the_volume(transfers, vault, ana):
    keys, seal_secret = transfers.ssh(HOST, f"{OPEN_KEYS} && echo && cat /etc/vault/seal-secret").splitlines()
    secrets = [*json.loads(keys).values(), seal_secret, ana, "not-for-the-log"]
    log = transfers.ssh(HOST, "journalctl --all --output=cat --unit=vault --unit=nginx")
    assert f"credentials/data/{ENTRY}" in log  # the audit
    assert not [secret for secret in secrets if secret in log]
    transfers.ssh(HOST, f"grep -rqFf - {FOLDER} /srv/dms/nginx", stdin="\n".join(secrets), expect=1)


def test_other_accounts_get_neither_keys_nor_the_port(transfers):
    attempts = (
        f"runuser -u vault -- cat /etc/vault/seal-secret {FOLDER}/keys",
        f"runuser -u nobody -- ls {FOLDER}",
        "runuser -u nobody -- curl -s --noproxy '*' http://127.0.0.1:820/v1/sys/health",
    )
    assert transfers.ssh(HOST, "; ".join(attempts), expect=7) == ""


def test_vault_comes_back_unsealed_from_a_crash(transfers, vault, ana):
    kill = "pid=$(systemctl show --property=MainPID --value vault) && [ $pid != 0 ] && kill -9 $pid"
    transfers.ssh(HOST, f"{kill} && tail --pid=$pid --sleep-interval=0.1 -f /dev/null")
    assert eventually(lambda: vault.read(ana)) == STORED


def start_on_a_copy(lab, damage, then):
    """Start Vault on a damaged copy of its folder, and return what a shell line prints. The original comes back."""
    put_back = f"systemctl stop vault && rm -r {FOLDER} && mv {FOLDER}.kept {FOLDER} && systemctl start vault"
    script = f"""
        systemctl stop vault && cp -a {FOLDER} {FOLDER}.kept || exit
        trap '{put_back}' EXIT
        (cd {FOLDER} && {damage}) || exit
        systemctl start vault && echo started || echo refused
        {then}
    """
    return lab.ssh(HOST, script)


@pytest.mark.parametrize(
    ("damage", "message"),
    [("rm keys", "keys is missing"), ("rm -r store/*", "store is missing"), ("echo bad > keys", "does not open")],
)
def test_damaged_folder_is_refused_and_not_initialised_again(transfers, vault, ana, damage, message):
    printed = start_on_a_copy(transfers, damage, "journalctl --sync && journalctl -u vault --lines=60 --output=cat")
    assert printed.startswith("refused")
    assert message in printed
    assert vault.read(ana) == STORED


def test_initialisation_that_was_cut_short_is_done_again(transfers):
    printed = start_on_a_copy(transfers, "rm keys && touch keys.draft", f"ls {FOLDER} && dms-vault secrets list")
    assert printed.split()[:3] == ["started", "keys", "store"]
    assert "credentials/" not in printed


def test_apply_repairs_drift_and_leaves_a_leavers_entries_to_the_operator(transfers):
    drift = (
        "kv put credentials/leaver/cluster user=x",
        "policy delete person",
        "write credentials/config max_versions=3",
        "write auth/userpass/users/transfers password=drifted",
    )
    transfers.ssh(HOST, " && ".join(f"dms-vault {line}" for line in drift))
    assert transfers.changes("apply", "--tags", "vault") == {
        (HOST, "create", "Vault's sys/policies/acl/person"),
        (HOST, "update", "Vault's credentials/config"),
        (HOST, "update", "Vault's auth/userpass/users/transfers"),
    }
    removal = "dms-vault kv list credentials/leaver && dms-vault kv metadata delete credentials/leaver/cluster"
    assert "cluster" in transfers.ssh(HOST, f"{removal} && ! dms-vault kv list credentials/leaver").split()
