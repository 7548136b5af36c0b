import pytest
from tests.unit.test_model import problems

from dmsctl import people
from dmsctl.errors import BadInput
from dmsctl.model.identity_rules import uses_our_plugin
from dmsctl.secrets import generate

HOSTS = """\
domain: a.test
hosts:
  one: {services: [ckan, kerberos, keycloak, namenode]}
  dn: {services: datanode, count: 2}
"""
TEAM = f"""{HOSTS}project: all
organizations:
  fires:
users:
  ana: {{organizations: {{fires: editor}}, quota: 1 GB}}
  bence: {{disabled: true, admin: true, organizations: {{fires: admin}}}}
  marta: {{admin: true, organizations: {{all: admin}}}}
"""
PORTAL = "domain: a.test\nhosts:\n  one: {services: [ckan]}\nckan:\n  settings:\n"
CLIENT = f"{PORTAL}    ckan.oauth2.client_id: a\n    ckan.oauth2.client_secret: b\n"


def test_everybody_active_is_in_the_project_and_has_a_home(write):
    topology = write(TEAM).topology
    assert people.groups(topology) == {"supergroup": ["marta"], "all": ["ana", "marta"], "fires": ["ana"]}
    assert people.accounts(topology)["marta"]["roles"] == {"all": "admin"}
    assert people.home_quotas(topology) == {"ana": 2 << 30, "marta": 200 << 30}


def test_first_password_comes_back_the_same_and_never_counts_as_chosen(write):
    topology = write(TEAM).topology
    generate.fill(values := {}, topology, "id", {})
    first = values.pop("users/ana/password")
    values["users/marta/password"] = "set by the operator"
    generate.fill(values, topology, "id", {})
    assert people.passwords(topology, values) == {
        "ana": {"password": first, "chosen": False},
        "marta": {"password": "set by the operator", "chosen": True},
    }


@pytest.mark.parametrize("password", ["short", "two\nlines of it", "tab\tinside it", "é" * 101, "Alexandra"])
def test_password_that_some_service_would_refuse_is_refused_up_front(password):
    with pytest.raises(BadInput, match="users/alexandra/password"):
        generate.check_settable({}, "users/alexandra/password", password)


def test_operators_own_oauth2_plugin_keeps_its_keys(write):
    assert not uses_our_plugin(write(f"{CLIENT}  plugins: [oauth2]").topology)


def test_password_of_a_misspelt_user_is_not_stored(run, write):
    write(TEAM)
    assert "Did you mean users/ana/password?" in run("dmsctl", "secret", "set", "users/anna/password", expect=2)


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        *(
            (f"{TEAM}  {name}: {{}}", 12, "every service can hold")
            for name in ("Ana", "a.b", "1st", "x", "józsi", "a/b")
        ),
        *((f"{TEAM}  {name}: {{}}", 12, "service's account") for name in ("hdfs", "admin", "ckan", "dms-verify")),
        (f"{TEAM}  root: {{}}", 12, "system account"),
        (f"{TEAM}  me: {{}}", 12, "CKAN's pages"),
        (TEAM.replace("fires", "supergroup"), 7, "service's account"),
        (TEAM.replace("project: all", "project: All of us"), 5, "every service can hold"),
        (f"{TEAM}  eva: {{organizations: {{fire: member}}}}", 12, "Did you mean fires?"),
        (f"{TEAM}  eva: {{organizations: {{fires: editer}}}}", 12, "Did you mean editor?"),
        (f"{TEAM}  eva: {{organizations: [fires]}}", 12, "must have keys"),
        (f"{TEAM}  eva: {{email: éva@example.org}}", 12, "ASCII"),
        (f"{TEAM}  eva: {{name: ' '}}", 12, "blank"),
        (f"{TEAM}  eva: {{email: a@example.org}}\n  ida: {{email: A@example.org}}", 13, "same e-mail address"),
        (TEAM.replace(" keycloak,", ""), 8, "users needs keycloak"),
        (f"{HOSTS}keycloak:\n  hostname: dn-1.a.test", 6, "the name of host dn-1"),
        (f"{HOSTS}ckan:\n  settings:\n    ckan.oauth2.issuer: https://b.test", 7, "the platform's Keycloak"),
        (f"{PORTAL}    ckan.oauth2.issuer: https://b.test", 6, "client_id is missing"),
        (f"{CLIENT}    ckan.oauth2.issuer: http://b.test", 8, "https://"),
        (CLIENT, 6, "issuer is missing"),
        (f"{HOSTS}keycloak:\n  hostname: keycloak.one.a.test", 6, "inside the platform"),
        (f"{HOSTS}hdfs:\n  settings:\n    dfs.namenode.acls.enabled: false", 7, "set by the platform"),
        (f"{HOSTS}ckan:\n  plugins: [oauth2]", 6, "its own sign-in"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_mistake_is_named_at_its_line(write, content, line, words):
    found = problems(write(content))
    assert any(at == line and words in message for at, message in found), found
