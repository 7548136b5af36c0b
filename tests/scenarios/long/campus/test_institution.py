"""People from the institution's provider, from their first sign-in to the end of their access."""

import re

import pytest
from tests.scenarios.deployment import eventually
from tests.scenarios.people import Person, submit
from tests.scenarios.researchers import Researcher
from tests.scenarios.university import ENTITLED

pytestmark = pytest.mark.release

ODD_NAME = '<b>O\'Brien</b>, "Ő" {{ 7*7 }} (cn=*) 李'


@pytest.fixture(scope="module")
def ida(university):
    return university.enrol(
        "ida", "fire-staff", login="Ída.Kovács@uni.example", email="ida@uni.example", firstName=ODD_NAME
    )


def reads(campus, session, path="/data/weather"):
    return campus.hdfs(session, "GET", path, "LISTSTATUS").ok


def test_first_sign_in_gives_a_home_groups_and_roles(campus, sites, ida):
    session = ida.with_token()
    home = campus.status(session, "/user/ida-kovacs")
    assert (home["owner"], home["permission"]) == ("ida-kovacs", "700")
    assert (
        campus.hdfs(session, "GET", "/user/ida-kovacs", "GETQUOTAUSAGE").json()["QuotaUsage"]["spaceQuota"] == 100 << 30
    )
    campus.put(session, "/data/weather/from-ida", b"rain")
    assert campus.hdfs(session, "GET", "/data/weather/from-ida", "OPEN").content == b"rain"
    assert not reads(campus, session, "/user/ana")

    browser = ida.sign_in()[0]
    shown = sites.ask(browser, "user_show").json()["result"]
    assert (shown["name"], shown["fullname"], shown["email"]) == ("ida-kovacs", ODD_NAME, "ida@uni.example")
    assert sites.roles(browser) == {"project": "member", "wildfires": "editor"}
    assert campus.outside.asked_for("CONNECT idp.outside.test")


def test_apply_keeps_them(campus, lab, ida):
    session = ida.with_token()
    assert not lab.changes("apply")
    assert reads(campus, session)
    assert not lab.unhealthy()


def test_transfers_need_no_password(campus, sites, ida, tmp_path):
    researcher = Researcher(sites, "ida-kovacs", tmp_path)
    login = researcher.start("login", "--url", sites.nifi, "--ca", sites.authority)
    ida.approve(re.search(r"https://\S+", login.stderr.readline())[0])
    assert "signed in as ida-kovacs" in login.communicate(timeout=60)[0]
    (campus.files / "obs.csv").write_text("a,b\n")
    researcher.copy("source:far/obs.csv", "hdfs:/user/ida-kovacs/")
    assert campus.outside.asked_for("CONNECT files.outside.test")
    session = sites.session(f"Bearer {researcher.run('token').stdout.strip()}")
    assert campus.hdfs(session, "GET", "/user/ida-kovacs/obs.csv", "OPEN").content == b"a,b\n"

    # The proxy would reach both.
    assert "private address" in researcher.refusal(
        f"http://127.0.0.2:{campus.outside.port}/x", "hdfs:/user/ida-kovacs/"
    )
    assert "cannot look up" in researcher.refusal(f"{campus.front.url}/x", "hdfs:/user/ida-kovacs/")
    assert not campus.outside.asked_for("127.0.0.2")


def test_nobody_else_is_let_in(lab, sites, university):
    session, page = university.enrol("visitor", "fire-staff", entitled=False).sign_in()
    assert (page.status_code, sites.whoami(session)) == (403, None)
    assert "does not list you" in page.text
    assert "never had an account" in lab.refusal("leaver", "visitor", "--erase", code=2)


def test_no_name_takes_an_account_over(campus, lab, sites, university, ida):
    lab.ssh("data", "kadmin.local add_principal -randkey ingest")
    ida.sign_in()
    for number, login in enumerate(("marta", "ADMIN", "hdfs", "ingest", "wildfires", "ida.kovacs", "dms-verify")):
        scholar = university.enrol(f"namesake-{number}", login=login, email="ana@example.org")
        shown = sites.ask(scholar.sign_in()[0], "user_show").json()["result"]
        assert re.fullmatch(r"[a-z-]+-[0-9a-f]{6}|u-dms-verify", shown["name"])
        assert (shown["sysadmin"], shown["email"]) == (False, None)
    assert not reads(campus, scholar.with_token(), "/user/dms-verify")
    assert sites.whoami(sites.person("marta").sign_in()[0]) == "marta"


def test_file_cannot_take_one_of_their_names(lab, ida):
    ida.sign_in()
    with lab.edited("users/ida-kovacs", {"admin": True}):
        assert "a person from the institution" in lab.refusal("plan")
    with lab.edited("institution", None):
        assert "entitled: []" in lab.refusal("plan", "--tags=openldap")


def test_kerberos_password_is_their_own_choice(lab, sites, ida):
    person = Person(sites, "ida-kovacs", "chosen by Ida")
    assert person.passes(person.password) == (False, False)
    query = "client_id=ckan&response_type=code&kc_action=UPDATE_PASSWORD&code_challenge_method=S256"
    session, form = ida.visit(
        f"{sites.keycloak}/realms/dms/protocol/openid-connect/auth?{query}&code_challenge={'x' * 43}"
    )
    submit(session, form, **{"password-new": person.password, "password-confirm": person.password})
    assert person.passes(person.password) == (True, True)


def test_catalogue_shows_them_what_their_groups_may_read(campus, sites):
    session = sites.session()
    session.auth = ("ida-kovacs", "chosen by Ida")
    search = f"{sites.atlas}/api/atlas/v2/search/basic?query=from-ida"
    eventually(lambda: "/data/weather/from-ida" in session.get(search).text)
    eventually(lambda: "from-ida" in str(campus.posted))  # a webhook, through the proxy


def test_groups_follow_the_provider_with_no_sign_in(campus, sites, university, ida):
    session = ida.with_token()
    university.amend("ida", groups=[ENTITLED, "air"])
    eventually(lambda: sites.roles(session) == {"project": "member", "urban-air": "member"})
    eventually(lambda: not campus.hdfs(session, "PUT", "/data/weather/no", "MKDIRS").ok)
    eventually(lambda: campus.status(session, "/data/weather/from-ida")["owner"] == "hdfs")


def test_provider_that_is_down_closes_nothing(campus, lab, ida):
    session = ida.with_token()
    with campus.front.down():
        assert "The provider" in eventually(lambda: lab.unhealthy().get(("login", "institution-registrar")))
        assert not lab.changes("apply", "--tags=keycloak")
        assert reads(campus, session)
    eventually(lambda: not lab.unhealthy())


def test_access_ends_when_the_provider_no_longer_confirms_them(campus, lab, sites, university, ida):
    session, browser, person = ida.with_token(), ida.sign_in()[0], Person(sites, "ida-kovacs", "chosen by Ida")
    api = sites.session(campus.call(session, "api_token_create", user="ida-kovacs", name="script")["token"])
    person.kerberos("true")
    listing = (
        "exec",
        "--",
        "curl",
        "-sf",
        "--negotiate",
        "-u:",
        "https://data.campus.test:9871/webhdfs/v1/user/ida-kovacs?op=LISTSTATUS",
    )
    lab.dmsctl(*listing)

    university.amend("ida", enabled=False)
    eventually(lambda: not reads(campus, session))
    eventually(lambda: lab.dmsctl(*listing, expect=None).returncode)  # with the ticket from before
    eventually(lambda: {sites.whoami(way) for way in (session, browser, api)} == {None})
    assert person.passes(person.password) == (False, False)

    university.amend("ida", enabled=True)
    eventually(lambda: reads(campus, ida.with_token(), "/user/ida-kovacs/obs.csv"))
    assert {sites.whoami(way) for way in (browser, api)} == {None}
    assert not reads(campus, session)

    session = ida.with_token()
    university.amend("ida", groups=["air"])
    eventually(lambda: not reads(campus, session))
    assert ida.sign_in()[1].status_code == 403


def test_saml_provider_confirms_by_sign_in_alone(campus, lab, sites, university):
    section = {"saml_metadata": university.metadata, "entitled": ENTITLED, "unconfirmed_for": "1 minute"}
    with lab.edited("institution", {**section, "organizations": {"wildfires": {"member": "fire"}}}):
        lab.dmsctl("apply", "--tags=keycloak")
        assert not lab.changes("plan", "--tags=keycloak")
        sam = university.enrol("sam@uni.example", "fire", email="sam@uni.example")
        session = sam.with_token()
        assert reads(campus, session) and reads(campus, session, "/user/sam")
        assert sites.ask(sam.sign_in()[0], "user_show").json()["result"]["email"] == "sam@uni.example"
        eventually(lambda: not reads(campus, session))
    lab.dmsctl("apply", "--tags=keycloak")
