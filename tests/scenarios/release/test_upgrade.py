"""Keycloak migrates its database when it starts, so its way back is the backup."""

import json

import pytest

OLD, NEW = "26.5.6", "26.7.3"
PLATFORM = f"""
provider: lab
domain: upgrade.test
hosts:
  id: {{services: [kerberos, keycloak], volume: 4 GB, public: true}}
keycloak: {{version: {OLD}}}
users:
  ana: {{email: ana@example.org}}
"""


@pytest.fixture(scope="module")
def lab(environment):
    with environment("upgrade", PLATFORM) as lab:
        lab.dmsctl("apply")
        yield lab


def tokens(lab, form):
    url = "https://keycloak.upgrade.test/realms/dms/protocol/openid-connect/token"
    return json.loads(lab.ssh("id", f"curl -sS --fail-with-body -d client_id=dms-cli -d @- {url}", stdin=form))


def version_of_data(lab):
    query = "SELECT version FROM migration_model ORDER BY update_time DESC LIMIT 1"
    return lab.ssh("id", f"cd / && runuser -u postgres -- psql -At keycloak -c '{query}'")


def test_upgrade_and_the_way_back(lab):
    login = f"grant_type=password&username=ana&password={lab.secret('users/ana/password')}"
    day_one = f"grant_type=refresh_token&refresh_token={tokens(lab, login)['refresh_token']}"
    lab.set("keycloak/version", NEW)
    assert "Run dmsctl upgrade" in lab.refusal("apply", code=2)
    assert "has no `backup`" in lab.refusal("upgrade", code=2)
    assert version_of_data(lab) == OLD

    lab.set("backup", {"repository": str(lab.folder.parent / "backups")})
    lab.killed_after("Unpack software", "upgrade")
    done = lab.json("upgrade")
    assert "keycloak" in done["interruptions"][0]
    assert version_of_data(lab) == NEW
    assert tokens(lab, day_one)["access_token"]
    assert not lab.changes("plan")

    lab.set("keycloak/version", OLD)
    way_back = f"dmsctl restore {done['backup']} --service keycloak"
    assert way_back in done["way_back"][0]
    for verb in ("apply", "upgrade"):
        assert way_back in lab.refusal(verb, code=2)
    lab.dmsctl(*way_back.split()[1:], "--yes")
    assert version_of_data(lab) == OLD
    assert tokens(lab, login)["access_token"]
    assert not lab.changes("plan")
