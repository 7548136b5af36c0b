"""Ranger, added to a running platform and taken out again. The tests follow each other.

DMSCTL_TEST_RANGER names a folder with Ranger's admin and hdfs-plugin tarballs. They are served as Apache serves them.
"""

import hashlib
import os
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from tests.scenarios.deployment import eventually
from tests.scenarios.file_server import serving
from tests.scenarios.governed import GOVERNED, AccessRules, Team, policy_for
from tests.scenarios.people import chromium

TARBALLS = os.environ.get("DMSCTL_TEST_RANGER")
PLACES = {"services/admin": "ranger-2.9.0-admin.tar.gz", "plugins/hdfs": "ranger-2.9.0-hdfs-plugin.tar.gz"}
POLICIES = "/service/public/v2/api/policy"

pytestmark = pytest.mark.skipif(not TARBALLS, reason="No registry has Ranger. Set DMSCTL_TEST_RANGER to its tarballs.")


@contextmanager
def never_reaching(person, *paths):
    """Keep trying, and fail if any attempt gets through."""
    replies, finished = [], threading.Event()

    def attempt():
        while not finished.wait(0.1):
            replies.extend((path, person("GET", path, "GETFILESTATUS").status_code) for path in paths)

    (thread := threading.Thread(target=attempt)).start()
    try:
        yield
    finally:
        finished.set()
        thread.join()
    assert len(replies) > 20
    assert [path for path, status in replies if status == 200] == []


@pytest.fixture(scope="module")
def apache(tmp_path_factory):
    root = tmp_path_factory.mktemp("apache")
    for place, name in PLACES.items():
        (folder := root / "ranger/2.9.0" / place).mkdir(parents=True)
        (folder / name).symlink_to(Path(TARBALLS, name).resolve())
        (folder / f"{name}.sha512").write_text(f"{hashlib.sha512((folder / name).read_bytes()).hexdigest()}  {name}\n")
    with serving(root) as url, pytest.MonkeyPatch.context() as patch:
        patch.setenv("DMSCTL_APACHE_MIRROR", url)
        yield


@pytest.fixture(scope="module")
def team(environment, apache):
    with environment("ranger", GOVERNED) as lab:
        lab.set("hosts/ranger/volume", "2 GB")
        lab.dmsctl("apply")
        team = Team(lab)
        team.ana.write("/data/weather/before")
        team.ana.write("/user/ana/before")
        lab.set("hosts/ranger/services", ["ranger"])
        assert ("data", "restart", "hdfs-namenode") in lab.changes("plan")
        with never_reaching(team.otto, "/data/weather/before", "/user/ana/before"):
            team.ranger = lab.json("apply", "--verify")["urls"]["ranger"]
        yield team


def signed_in(team, name, password):
    session = team.sites.session()
    session.auth, session.headers["Accept"] = (name, password), "application/json"
    return session


@pytest.fixture(scope="module")
def marta(team):
    return signed_in(team, "marta", team.sites.person("marta").password)


def add_policy(team, marta, name, path, kind, user):
    reply = marta.post(team.ranger + POLICIES, json=policy_for(name, path, kind, user))
    assert reply.ok, reply.text
    return f"{team.ranger}{POLICIES}/{reply.json()['id']}"


def audit(team, marta, **query):
    return marta.get(f"{team.ranger}/service/assets/accessAudit", params=query).json().get("vXAccessAudits", [])


class TestUnderRanger(AccessRules):
    pass


def test_refused_read_shows_in_the_audit_in_a_browser(team, marta):
    assert team.otto.read("/data/weather/before") is None
    refusals = eventually(
        lambda: audit(team, marta, requestUser="otto", accessResult=0, resourcePath="/data/weather/before")
    )
    assert refusals[0]["aclEnforcer"] == "ranger-acl"
    with chromium() as page:
        page.goto(team.ranger)
        page.fill("#username", "marta")
        page.fill("#password", team.sites.person("marta").password)
        page.click("#signIn")
        page.get_by_role("link", name="hdfs", exact=True).click()
        page.get_by_text("dms collection weather").wait_for()
        page.goto(f"{team.ranger}/index.html#/reports/audit/bigData?user=otto&result=Denied")
        page.get_by_text("/data/weather/before").first.wait_for()


def test_default_logins_never_work_and_only_admins_change_policies(team):
    for name in ("admin", "keyadmin", "rangerusersync", "rangertagsync"):
        assert signed_in(team, name, name).get(team.ranger + POLICIES).status_code == 401
    assert signed_in(team, "admin", team.lab.secret("ranger/admin-password")).get(team.ranger + POLICIES).json()
    ana = signed_in(team, "ana", team.sites.person("ana").password)
    assert ana.get(team.ranger + POLICIES).json() == []
    assert not ana.delete(team.ranger + POLICIES, params={"servicename": "hdfs", "policyname": "dms homes"}).ok
    stranger = team.sites.session()
    assert not stranger.get(f"{team.ranger}/service/plugins/policies/download/hdfs").ok
    assert stranger.post(f"{team.ranger}/solr/ranger_audits/update", json=[{"id": "forged"}]).status_code == 401


def test_admins_policy_grants_stays_through_apply_and_is_revoked(team, marta):
    policy = add_policy(team, marta, "otto visits", "/data/weather", "policyItems", "otto")
    eventually(lambda: team.otto.read("/data/weather/before"), timeout=60)
    [ours] = marta.get(team.ranger + POLICIES, params={"policyName": "dms collection odd"}).json()
    assert marta.put(f"{team.ranger}{POLICIES}/{ours['id']}", json={**ours, "isEnabled": False}).ok
    assert team.lab.apply_as_planned() == {("ranger", "update", "Ranger policy dms collection odd")}
    assert team.otto.read("/data/weather/before") == "text"
    assert marta.delete(policy).ok
    eventually(lambda: team.otto.read("/data/weather/before") is None, timeout=60)


def test_health_fails_when_policies_do_not_arrive(team, marta):
    assert team.lab.unhealthy() == {}
    team.lab.ssh("data", "nft insert rule inet dms output meta skuid hdfs tcp dport 443 reject")
    policy = add_policy(team, marta, "late", "/late", "policyItems", "otto")
    assert "do not reach HDFS" in team.lab.unhealthy()["data", "hdfs-namenode"]
    team.lab.ssh("data", "systemctl restart dms-firewall")
    assert marta.delete(policy).ok
    eventually(lambda: team.lab.unhealthy() == {}, timeout=60)


def test_namenode_keeps_its_policies_without_ranger_and_with_none_lets_nobody_read(team, marta):
    def restart(first="true"):
        team.lab.ssh("data", f"systemctl stop hdfs-namenode; {first}; systemctl start hdfs-namenode")
        eventually(lambda: team.marta("GET", "/data/weather/before", "OPEN").ok)
        for person in (team.ana, team.bence, team.eva, team.otto):  # each has a connection to the old NameNode
            person("GET", "/", "GETFILESTATUS")

    team.lab.ssh("ranger", "systemctl stop ranger ranger-solr")
    restart()
    assert (team.bence.read("/data/weather/before"), team.eva.read("/user/ana/before")) == ("text", None)
    restart("rm /srv/dms/ranger-plugin/*.json")
    assert [person.read("/data/weather/before") for person in (team.ana, team.bence, team.otto)] == [None] * 3
    team.lab.dmsctl("apply")
    assert team.bence.read("/data/weather/before") == "text"
    eventually(lambda: audit(team, marta, requestUser="eva", resourcePath="/user/ana/before"), timeout=240)


def test_admin_who_is_one_no_longer_loses_an_open_login(team, marta):
    browser = team.sites.session()
    browser.post(f"{team.ranger}/login", {"username": "marta", "password": marta.auth[1]})
    assert browser.get(team.ranger + POLICIES).json()
    with team.lab.edited("users/marta/admin", False):
        assert ("ranger", "restart", "ranger") in team.lab.apply_as_planned("--tags", "ranger")
    assert browser.get(team.ranger + POLICIES).status_code == 401
    assert marta.get(team.ranger + POLICIES).json() == []
    team.lab.dmsctl("apply", "--tags", "ranger")
    marta.cookies.clear()


def test_audit_expires(team, marta):
    team.lab.set("ranger/audit_retention", "1 minute")
    team.lab.dmsctl("apply", "--tags", "solr")
    recorded = lambda: audit(team, marta, requestUser="bence", resourcePath="/user/otto")  # noqa: E731
    assert not team.bence.may("GET", "/user/otto", "LISTSTATUS")
    eventually(recorded)
    time.sleep(30)
    assert recorded()
    eventually(lambda: not recorded(), timeout=90)


def test_taking_ranger_out_opens_nothing(team, marta):
    team.marta.write("/archive/for-eva")  # its modes would let everybody read
    add_policy(team, marta, "archive", "/archive", "policyItems", "eva")
    denial = add_policy(team, marta, "not bence", "/data/weather", "denyPolicyItems", "bence")
    eventually(lambda: team.bence.read("/data/weather/before") is None, timeout=60)
    team.lab.set("hosts/ranger", None)
    with never_reaching(team.otto, "/archive/for-eva", "/data/weather/before", "/user/ana/before"):
        assert "Run dmsctl apply first" in team.lab.refusal("prune", "--yes")
        assert "not bence" in team.lab.refusal("apply")
        assert marta.delete(denial).ok
        eventually(lambda: team.bence.read("/data/weather/before"), timeout=60)
        assert ("data", "close", "hdfs:/archive") in team.lab.apply_as_planned()
        team.lab.dmsctl("prune", "--yes")
        team.lab.dmsctl("apply", "--verify")
    assert (team.bence.read("/data/weather/before"), team.eva.write("/data/weather/after")) == ("text", True)
    assert team.lab.ssh("data", "ls -d /etc/ranger* /srv/dms/ranger* /opt/dms/ranger*", expect=None) == ""
