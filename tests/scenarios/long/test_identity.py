"""Accounts through their life, on a platform that had none at first. The tests follow each other."""

import time
from urllib.parse import parse_qs, urlsplit

import jwt
import pytest
from tests.scenarios.deployment import eventually
from tests.scenarios.people import Person, Sites, submit

pytestmark = pytest.mark.release

BEFORE = """
domain: people.test
hosts:
  data: {services: [ckan, kerberos, namenode, datanode], volume: 12 GB, memory: 2.5 GB}
"""
ODD_NAME = '<b>O\'Brien</b>, "Ő" {{ 7*7 }} ${x} \\ (cn=*) 李'
USERS = {
    "ana": {"email": "ana@example.org", "organizations": {"wildfires": "editor"}},
    "bence": {"name": ODD_NAME, "email": "admin@data.people.test", "quota": "1 GB"},
    "marta": {"admin": True},
}
LOCAL_PASSWORD = "from before Keycloak"
OTHER = "institute"


@pytest.fixture(scope="module")
def lab(environment):
    with environment("people", BEFORE) as lab:
        lab.dmsctl("apply")
        for name in ("ana", "local"):
            lab.ssh("data", f"ckan user add {name} email={name}@example.org 'password={LOCAL_PASSWORD}'")
        lab.set("hosts/data/services", ["ckan", "kerberos", "namenode", "datanode", "hdfs-gateway"])
        lab.set("hosts/login", {"services": ["keycloak"], "volume": "2 GB"})
        lab.set(
            "keycloak/admin_from", ["10.213.0.0/16"]
        )  # so that CKAN reaches the realm that stands for another provider
        lab.set("organizations", {"wildfires": {"title": ODD_NAME}})
        lab.set("users", USERS)
        lab.refused = lab.refusal("apply")
        lab.ssh("data", lab.refused.strip().splitlines()[-1])
        lab.dmsctl("apply")
        yield lab


@pytest.fixture(scope="module")
def sites(lab):
    return Sites(lab)


@pytest.fixture(scope="module")
def admin(lab, sites):
    return sites.session(lab.secret("ckan/api-token"))


def log_in_locally(sites, name):
    session = sites.session()
    page = session.get(f"{sites.ckan}/user/login")
    submit(session, page, within='name="login"', login=name, password=LOCAL_PASSWORD)
    return session


def listing(sites, session, path):
    return session.get(f"{sites.gateway}{path}?op=LISTSTATUS")


def test_local_account_of_the_same_name_is_linked_only_when_an_admin_says_so(lab, sites, admin):
    assert "CKAN has other accounts named ana" in lab.refused
    assert sites.roles(sites.person("ana").sign_in()[0]) == {"project": "member", "wildfires": "editor"}
    assert sites.whoami(log_in_locally(sites, "ana")) is None
    assert sites.whoami(log_in_locally(sites, "local")) == "local"


def test_names_stay_text_and_a_shared_address_opens_nothing(sites, admin):
    bence = sites.person("bence")
    assert jwt.decode(sites.token("bence", bence.password), options={"verify_signature": False})["name"] == ODD_NAME
    session, page = bence.sign_in()
    shown = sites.ask(session, "user_show").json()["result"]
    assert (shown["name"], shown["fullname"], shown["sysadmin"]) == ("bence", ODD_NAME, False)
    assert "<b>O" not in page.text
    assert sites.action(admin, "organization_show", id="wildfires").json()["result"]["title"] == ODD_NAME


def test_home_has_its_quota(sites):
    usage = sites.person("bence").with_token().get(f"{sites.gateway}/user/bence?op=GETQUOTAUSAGE").json()
    assert usage["QuotaUsage"]["spaceQuota"] == 1 << 30


def test_admin_is_one_everywhere_and_others_are_not(sites):
    for name, is_admin in (("marta", True), ("ana", False)):
        person = sites.person(name)
        assert listing(sites, person.with_token(), "/user/bence").ok == is_admin
        assert sites.action(person.with_token(), "config_option_list").ok == is_admin
        console = sites.session(f"Bearer {sites.token(name, person.password, client='admin-cli')}")
        assert console.get(f"{sites.keycloak}/admin/realms/dms/users").ok == is_admin


@pytest.mark.parametrize(
    "target", ["//evil.test", "https://evil.test", "/\\evil.test", "/\t/evil.test", "https:evil.test"]
)
def test_sign_in_never_leads_to_another_site(sites, target):
    assert sites.person("ana").sign_in(came_from=target)[1].url.startswith(f"{sites.ckan}/")


def test_sign_in_returns_to_the_page_and_cannot_be_finished_by_another_browser(sites):
    ana = sites.person("ana")
    page = ana.sign_in(came_from="/dataset/?q=a%20b")[1]
    assert page.url == f"{sites.ckan}/dataset/?q=a%20b"

    session = sites.session()
    start = session.get(f"{sites.ckan}/oauth2/login")
    assert {"state", "nonce", "code_challenge"} <= parse_qs(urlsplit(start.url).query).keys()
    session.cookies.clear(urlsplit(sites.ckan).hostname)
    assert submit(session, start, username="ana", password=ana.password).status_code == 403
    assert sites.whoami(session) is None


def test_only_access_tokens_for_the_service_count(sites):
    ana = sites.person("ana")
    tokens = sites.ask_for_token("ana", ana.password, scope="openid").json()
    claims = jwt.decode(tokens["access_token"], options={"verify_signature": False})
    for token in (
        tokens["id_token"],
        tokens["refresh_token"],
        sites.token("ana", ana.password, client="admin-cli"),
        jwt.encode(claims, None, "none"),
        jwt.encode(claims, jwt.Key.from_secret("k" * 32, "HS256"), "HS256"),
        "rubbish",
    ):
        session = sites.session(f"Bearer {token}")
        assert (sites.action(session, "user_show").status_code, listing(sites, session, "/").status_code) == (401, 401)


def test_token_buys_no_longer_one_from_hadoop(sites):
    ana = sites.person("ana")
    for query in ("op=GETDELEGATIONTOKEN", "OP=getDelegationT%6fken"):
        assert ana.with_token().get(f"{sites.gateway}/?{query}").status_code == 403
    in_query = {"op": "GETHOMEDIRECTORY", "delegation": sites.token("ana", ana.password)}
    assert sites.session().get(f"{sites.gateway}/", params=in_query).json() == {"Path": "/user/ana"}


def test_relay_of_passwords_changes_only_those_of_people(lab):
    kadmin = "kadmin -s data.people.test -k -t /etc/dms/password-relay.keytab -p password-relay/login.people.test"
    for principal in ("admin", "hdfs/data.people.test", "krbtgt/PEOPLE.TEST"):
        said = lab.ssh("login", f"{kadmin} change_password -pw taken-over-1 {principal} 2>&1", expect=1)
        assert "requires ``change-password'' privilege" in said


def test_account_made_in_keycloak_itself_is_nobody_in_hdfs(sites):
    credentials = [{"type": "password", "value": LOCAL_PASSWORD}]
    sites.administer("POST", "/dms/users", {"username": "admin", "enabled": True, "credentials": credentials})
    session = Person(sites, "admin", LOCAL_PASSWORD).with_token()
    assert (listing(sites, session, "/").status_code, sites.whoami(session)) == (401, None)


def test_new_signing_key_works_at_once_and_a_withdrawn_one_stops(sites):
    ana = sites.person("ana")
    old = ana.with_token()
    assert sites.whoami(old) == "ana"
    keys = sites.administer("GET", "/dms/components?type=org.keycloak.keys.KeyProvider")
    key = next(key for key in keys if key["providerId"] == "rsa-generated")
    sites.administer("POST", "/dms/components", {**key, "id": None, "name": "next", "config": {"priority": ["200"]}})
    sites.administer("DELETE", f"/dms/components/{key['id']}")
    eventually(lambda: sites.whoami(ana.with_token()) == "ana", timeout=5)
    eventually(lambda: {sites.whoami(old) for _ in range(20)} == {None}, timeout=40)  # each worker has its own keys


def test_guessing_locks_an_account_for_a_while(sites):
    marta = sites.person("marta")
    for _ in range(10):
        sites.ask_for_token("marta", "a guess")
    eventually(lambda: not sites.ask_for_token("marta", marta.password).ok, timeout=10)
    sites.administer("DELETE", "/dms/attack-detection/brute-force/users")
    assert sites.ask_for_token("marta", marta.password).ok


def test_one_apply_adds_moves_disables_and_removes_people_and_restarts_nothing(lab, sites):
    ana, bence, marta = map(sites.person, USERS)
    ways_in = {}
    for person in (bence, marta):
        api_token = sites.action(person.with_token(), "api_token_create", user=person.name, name="mine").json()[
            "result"
        ]
        ways_in[person] = (person.sign_in()[0], person.with_token(), sites.session(api_token["token"]))
        assert [sites.whoami(session) for session in ways_in[person]] == [person.name] * 3
    lab.ssh("data", "kinit bence && echo kept | hdfs dfs -put - kept", stdin=bence.password)
    anas_login = ana.sign_in()[0]

    with lab.edited(
        "users", {"ana": {"email": "ana@example.org"}, "bence": {**USERS["bence"], "disabled": True}, "nora": {}}
    ):
        lab.dmsctl("secret set", "users/nora/password", stdin="chosen by the operator")
        assert not {"restart", "reload", "start"} & {action for _, action, _ in lab.apply_as_planned()}

    assert listing(sites, Person(sites, "nora", "chosen by the operator").with_token(), "/user/nora").ok
    assert sites.roles(anas_login) == {"project": "member"}
    assert lab.ssh(
        "data", "kinit -c /run/ana ana >/dev/null && KRB5CCNAME=/run/ana hdfs groups", stdin=ana.password
    ).endswith(": project")
    for person, sessions in ways_in.items():
        assert person.passes(person.password) == (False, False)
        assert [sites.whoami(session) for session in sessions] == [None] * 3
        eventually(lambda: listing(sites, sessions[1], "/").status_code == 401, timeout=10)  # noqa: B023
    assert "Permission denied" in lab.ssh("data", "hdfs dfs -cat kept 2>&1", expect=1)  # with the ticket from before

    lab.dmsctl("secret set", "users/ana/password", stdin="reset by the operator")
    lab.dmsctl("apply")
    assert ana.passes("reset by the operator") == (True, True)
    assert bence.with_token().get(f"{sites.gateway}/user/bence/kept?op=OPEN").text == "kept\n"
    assert sites.whoami(bence.sign_in()[0]) == "bence"
    assert [sites.whoami(session) for session in ways_in[bence]] == [None] * 3
    assert listing(sites, ways_in[bence][1], "/").status_code == 401


def member(name, *groups, email=None):
    names = {"username": name, "email": email or f"{name}@institute.example", "firstName": "A", "lastName": "B"}
    login = {"enabled": True, "emailVerified": True, "credentials": [{"type": "password", "value": LOCAL_PASSWORD}]}
    return {**names, **login, "groups": groups}


def mapper(kind, **config):
    claims = {f"{place}.token.claim": "true" for place in ("id", "access")}
    return {
        "name": kind,
        "protocol": "openid-connect",
        "protocolMapper": f"oidc-{kind}-mapper",
        "config": config | claims,
    }


@pytest.fixture(scope="module")
def institute(lab, sites):
    """CKAN alone, with the reference's keys. The Keycloak that has left the file stands for the site's own."""
    client = {
        "clientId": "portal",
        "secret": "the institute's secret",
        "directAccessGrantsEnabled": True,
        "redirectUris": [f"{sites.ckan}/*"],
        "protocolMappers": [
            mapper("group-membership", **{"claim.name": "groups", "full.path": "true"}),
            mapper("audience", **{"included.client.audience": "portal"}),
        ],
    }
    users = [
        member("e.kovacs", "/wildfires/editor"),
        member("same-address", email="admin@data.people.test"),
        member("wildcard", email="a_min@data.people.test"),
        *map(member, ("admin", "local", "ana")),
    ]
    groups = [{"name": "wildfires", "subGroups": [{"name": "editor"}]}]
    sites.administer(
        "POST", "", {"realm": OTHER, "enabled": True, "clients": [client], "users": users, "groups": groups}
    )

    endpoints = f"{sites.keycloak}/realms/{OTHER}/protocol/openid-connect"
    keys = {
        "authorization_endpoint": f"{endpoints}/auth",
        "token_endpoint": f"{endpoints}/token",
        "profile_api_url": f"{endpoints}/userinfo",
        "client_id": "portal",
        "client_secret": client["secret"],
        "scope": "email openid profile",
        "profile_api_user_field": "preferred_username",
    }
    lab.set("ckan/settings", {f"ckan.oauth2.{key}": value for key, value in keys.items()})
    lab.set("hosts/data/services", ["ckan", "kerberos", "namenode", "datanode"])
    lab.set("hosts/login", None)
    lab.set("users", None)
    lab.dmsctl("apply", "--tags", "ckan")
    return lambda name: Person(sites, name, LOCAL_PASSWORD)


def test_groups_at_another_provider_give_roles_and_take_them_back(sites, institute):
    session = institute("e.kovacs").sign_in()[0]
    assert (sites.whoami(session), sites.roles(session)) == ("e-kovacs", {"wildfires": "editor"})

    def with_token():
        options = {"realm": OTHER, "client": "portal", "client_secret": "the institute's secret"}
        return sites.session(f"Bearer {sites.token('e.kovacs', LOCAL_PASSWORD, **options)}")

    earlier = with_token()
    [user] = sites.administer("GET", f"/{OTHER}/users?username=e.kovacs")
    [group] = sites.administer("GET", f"/{OTHER}/users/{user['id']}/groups")
    sites.administer("DELETE", f"/{OTHER}/users/{user['id']}/groups/{group['id']}")
    time.sleep(1)  # tokens tell their age in whole seconds
    assert [sites.roles(way_in) for way_in in (with_token(), earlier, session)] == [{}] * 3


def test_neither_an_address_nor_a_name_takes_an_account_over(sites, institute):
    for name in ("same-address", "wildcard"):
        shown = sites.ask(institute(name).sign_in()[0], "user_show").json()["result"]
        assert (shown["name"], shown["sysadmin"]) == (name, False)
    session, page = institute("admin").sign_in()
    assert (page.status_code, sites.whoami(session)) == (403, None)
    assert sites.whoami(institute("ana").sign_in()[0]).startswith("ana-")


def test_owner_of_a_local_account_links_it(sites, institute):
    assert "link it under your settings" in institute("local").sign_in()[1].text
    session = log_in_locally(sites, "local")
    assert session.post(f"{sites.ckan}/oauth2/link").status_code in (400, 403)
    at_provider = submit(session, session.get(f"{sites.ckan}/user/edit/local"), within="/oauth2/link")
    submit(session, at_provider, username="local", password=LOCAL_PASSWORD)
    assert sites.whoami(institute("local").sign_in()[0]) == "local"
