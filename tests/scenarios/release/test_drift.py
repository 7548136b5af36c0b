"""What is changed by hand, `plan` shows, `apply` undoes as planned, and the next `plan` no longer shows."""

import json
import shlex
from collections import Counter
from fnmatch import fnmatchcase
from functools import cached_property

import pytest
from tests.scenarios.canvas import Canvas
from tests.scenarios.people import Sites
from tests.scenarios.portal import Portal
from tests.scenarios.release import drifts

HOSTS = ("data", "apps")
# Not the services' own data, where they note each sign-in.
WRITTEN = """find /etc /opt /home /usr/local /var/lib/dms /srv/dms/ckan /run/dms-* \
-cnewer /run/before-plan 2>/dev/null; true"""


class Admin:
    """Works in the services' own consoles."""

    def __init__(self, lab):
        self.lab, self.sites = lab, Sites(lab)
        self.keycloak, self.ckan = self.sites.administer, Portal(lab).call

    @cached_property
    def nifi(self):
        return Canvas(self.sites.nifi, self.sites.person("marta"))

    def cause(self, table):
        for drift in table:
            drift.cause(self) if callable(drift.cause) else self.lab.ssh(drift.host, drift.cause)

    def found(self, path, name, key="name"):
        [entry] = [entry for entry in self.keycloak("GET", path) if entry.get(key) == name]
        return f"{path}/{entry['id']}"

    def client(self, name):
        return self.found("/dms/clients", name, "clientId")

    def configure(self, component, **config):
        found = self.keycloak("GET", path := self.found("/dms/components", component))
        self.keycloak("PUT", path, {**found, "config": found["config"] | config})

    def flow(self):
        return self.nifi.named("root", "processGroups")["Transfers"]

    def processor(self, name):
        return self.nifi.named(self.flow(), "processors")[name]

    def nifi_as_root(self, method, path):
        """NiFi's admins cannot change who may do what."""
        keys = "--cacert /run/nifi/own.crt --cert /run/nifi/own.crt --key /run/nifi/own.key"
        url = shlex.quote(f"https://127.0.0.1:8473/nifi-api/{path}")
        return json.loads(self.lab.ssh("apps", f"curl -sS --fail-with-body {keys} -X {method} {url}"))

    def delete_in_nifi(self, kind, entity):
        self.nifi_as_root("DELETE", f"{kind}/{entity['id']}?version={entity['revision']['version']}")


@pytest.fixture(scope="module")
def lab(environment):
    with environment("drift", drifts.PLATFORM) as deployment:
        deployment.dmsctl("apply")
        yield deployment


@pytest.fixture
def admin(lab):
    return Admin(lab)


def line(change):
    return f"{change['host']}: {change['action']} {change['resource']}"


def plan_that_writes_nothing(lab):
    folder = {file: file.stat().st_mtime_ns for file in lab.folder.rglob("*")}
    for host in HOSTS:
        lab.ssh(host, "touch /run/before-plan")
    plan = lab.json("plan", "--exit-code", expect=3)
    assert [lab.ssh(host, WRITTEN) for host in HOSTS] == ["", ""]
    assert {file: file.stat().st_mtime_ns for file in lab.folder.rglob("*")} == folder
    return plan


def undone(admin, table):
    """Return the plan, which has to be exactly the table's, and exactly what `apply` then does."""
    admin.cause(table)
    plan = plan_that_writes_nothing(admin.lab)
    shown = [line(change) + (f" ({change['differs']})" if "differs" in change else "") for change in plan["changes"]]
    expected = [f"{drift.host}: {change}" for drift in table for change in drift.changes]
    matched = Counter(next((pattern for pattern in expected if fnmatchcase(text, pattern)), text) for text in shown)
    assert (matched - Counter(expected), Counter(expected) - matched) == ({}, {})

    assert sorted(map(line, admin.lab.json("apply")["changes"])) == sorted(map(line, plan["changes"]))
    after = admin.lab.json("plan", "--exit-code", expect=None)
    assert (after["changes"], after["not_compared"]) == ([], [])
    return plan


def unseen(plan):
    return {(entry["host"], entry["resource"]) for entry in plan["not_compared"]}


def test_on_hosts(lab, admin):
    plan = undone(admin, drifts.ON_HOSTS)
    diffs = {change["resource"]: change.get("diff") for change in plan["changes"]}
    assert diffs["/etc/krb5.conf"].endswith("\n-# mine")
    assert [diffs["/etc/keycloak/keycloak.conf"], diffs["/etc/hadoop/trust.p12"]] == [None, None]
    kept = "cat /usr/local/bin/ckan.set-aside-1/notes /srv/dms/ckan/tmp.set-aside-1"
    assert lab.ssh("apps", kept).split() == ["precious", "precious"]
    assert lab.ssh("apps", "systemctl show --value --property=ProtectHome nginx") == "yes"
    assert "4444" not in lab.ssh("data", "nft list ruleset")


def test_in_services(admin):
    assert unseen(undone(admin, drifts.IN_SERVICES)) == set()


def test_deleted_whole(admin):
    assert unseen(undone(admin, drifts.DELETED_WHOLE)) == set()


def test_stopped_services_are_named_and_hide_nothing_else(admin):
    assert unseen(undone(admin, [*drifts.BACKENDS_STOPPED, *drifts.ON_HOSTS[:2]])) == {
        ("data", "the directory"),
        ("data", "keycloak's databases"),
        ("data", "realm dms"),
        ("data", "HDFS's folders"),
        ("data", "the collections"),
        ("apps", "ckan's databases"),
        ("apps", "CKAN's accounts and search index"),
        ("apps", "Vault's objects"),
        ("apps", "NiFi's users"),
        ("apps", "NiFi group Transfers"),
    }


def test_data_on_an_unmounted_volume_is_not_taken_for_missing(admin):
    assert ("data", "the principals") in unseen(undone(admin, drifts.UNMOUNTED))


def test_plan_that_cannot_see_does_not_report_all_well(lab):
    lab.ssh("apps", "dms-vault operator seal")
    said = lab.refusal("plan", "--exit-code", "--limit", "apps", "--tags", "vault")
    lab.ssh("apps", "systemctl restart vault")
    assert "Not compared: Vault's objects on apps" in said
    assert "sealed" in said


def test_what_people_add_is_no_drift_and_the_platform_still_works(lab, admin):
    lab.ssh("data", "kadmin.local addprinc -randkey robot && nft add table inet mine")
    lab.ssh("data", drifts.hdfs("MKDIRS", "/user/robot"))
    lab.ssh("apps", f"{drifts.sql('CREATE DATABASE mine')} && dms-vault secrets enable -path=mine kv")
    admin.keycloak("POST", "/dms/clients", {"clientId": "mine"})
    admin.ckan("package_create", name="mine", owner_org=admin.ckan("organization_create", name="mine")["id"])
    admin.ckan("organization_member_create", id="mine", username="ana", role="member")
    admin.nifi.group("Mine")
    assert lab.dmsctl("plan", "--exit-code").stdout == "No changes.\n"
    assert lab.json("apply", "--verify")["changes"] == []
