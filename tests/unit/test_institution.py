import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from ansible_collections.dms.platform.extensions.institution.provider import lasting_token
from ansible_collections.dms.platform.extensions.institution.rules import Person, Rules
from ansible_collections.dms.platform.extensions.transfers.streams import as_lines
from dmsctl import institution
from dmsctl.model.load import load
from dmsctl.model.names import AccountName, Mailbox, Title

FILE = """
domain: dms.test
hosts:
  main: {services: [kerberos, keycloak, namenode, datanode, nifi, vault]}
organizations: {wildfires: }
users: {ana: {organizations: {wildfires: member}}}
collections: {weather: {write: wildfires}}
streams: {stations: {collection: weather, user: ana}}
institution:
  issuer: https://login.example.org
  client_id: dms
  entitled: [staff]
  organizations: {wildfires: {admin: leads, member: [fire, leads]}}
"""
IDENTITY = "0123456789abcdef" * 4


@pytest.fixture(scope="module")
def rules(tmp_path_factory):
    (file := tmp_path_factory.mktemp("rules") / "platform.yml").write_text(FILE)
    return Rules(**institution.rules(load(file)))


@given(st.text() | st.sampled_from(["hdfs", "Admin", "dms", "dms-x", "wildfires", "project", "7up", "x", "systemd"]))
def test_any_name_from_the_provider_becomes_one_that_the_file_could_have(rules, typed):
    for name in rules.names_for(IDENTITY, {"preferred_username": typed}):
        assert TypeAdapter(AccountName).validate_python(name) not in ("wildfires", "project")


@given(
    st.dictionaries(
        st.sampled_from(["name", "email", "groups"]), st.recursive(st.text() | st.none() | st.integers(), st.lists)
    )
)
def test_any_claims_describe_a_person_whom_ldap_can_hold(rules, claims):
    person = rules.confirmed(Person("ida", IDENTITY), claims, 0)
    assert TypeAdapter(Title).validate_python(person.full_name) == person.full_name
    assert person.email is None or TypeAdapter(Mailbox).validate_python(person.email)


def test_highest_role_counts_and_entitlement_is_exact(rules):
    person = rules.confirmed(Person("ida", IDENTITY), {"groups": ["leads", "staff"]}, 0)
    assert (rules.roles(person), rules.obstacle(person, 0)) == ({"project": "member", "wildfires": "admin"}, None)
    assert "too long" in rules.obstacle(person, 31 * 86400)
    assert "does not list you" in rules.obstacle(rules.confirmed(person, {"groups": "staff-alumni"}, 0), 0)


def test_token_that_ends_with_a_login_is_not_kept():
    assert lasting_token({"refresh_token": "r", "scope": "openid"}, "openid offline_access") is None
    assert lasting_token({"refresh_token": "r"}, "openid offline_access") == "r"


@pytest.mark.parametrize(
    ("right", "wrong", "words"),
    [
        ("  entitled: [staff]\n", "", "institution.entitled is missing"),
        ("  client_id: dms\n", "", "institution.client_id is missing"),
        ("https://login", "http://login", "not an https:// URL"),
        ("  client_id", "  saml_metadata: https://a.example.org\n  client_id", "must name one provider"),
        ("{wildfires: {admin", "{wildfire: {admin", "Did you mean wildfires?"),
        ("{admin: leads", "{owner: leads", "unknown role"),
        ("{admin: leads", "{admim: leads", "Did you mean admin?"),
        ("  client_id", "  people: {ana: {disabled: true}}\n  client_id", "who is under users"),
        ("collection: weather", "collection: wether", "Did you mean weather?"),
        ("{write: wildfires}", "{read: wildfires}", "may not write"),
    ],
)
def test_mistake_is_named(only_problem, right, wrong, words):
    assert words in only_problem(FILE.replace(right, wrong))


@given(st.recursive(st.text() | st.integers(), lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner)))
def test_json_message_becomes_one_line_with_the_same_meaning(message):
    typed = json.dumps(message, indent=2, ensure_ascii=False).replace("\n", "\r\n").encode("utf-8-sig")
    [line, rest] = as_lines(typed, "application/json").split(b"\n")
    assert (json.loads(line.decode()), rest) == (message, b"")
