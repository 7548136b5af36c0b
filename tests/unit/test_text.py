"""People's text on its way from the file and `secret set`, through a real ansible-playbook, into the roles' files."""

import configparser
import io
import json
import os
import subprocess
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st
from tests.texts import PIECES, TEXT, sample

from dmsctl.cloud.lifecycle import _user_data
from dmsctl.collection import COLLECTION
from dmsctl.environment import Environment
from dmsctl.errors import BadInput
from dmsctl.formats import ckan_ini
from dmsctl.monitoring import alerting
from dmsctl.secrets import generate, ssh
from dmsctl.secrets.store import SecretStore

SETTINGS = {f"example.key{number}": text for number, text in enumerate(sample(100))}
TYPED_SECRETS = {f"{key}.password": text for key, text in SETTINGS.items()}
STORED_SECRETS = {f"{key}.stored": text for key, text in SETTINGS.items()}
NAMES = {f"user{number}": text.strip() for number, text in enumerate(sample(100, one_line=True))}
ORGANIZATIONS = {f"of-{user}": name for user, name in NAMES.items()}
EVERYTHING = "".join(piece for piece in PIECES if piece != "\n")
INSTITUTION = "<i>{{ 7*7 }}</i> &amp; ${x}"
ADDRESS = "-{{7*7}}$(id)`id`'\";|\\@example.org"

PLATFORM = {
    "provider": "static",
    "domain": "text.test",
    "hosts": {
        "all-in-one": {
            "services": ["ckan", "datanode", "kerberos", "keycloak", "namenode"],
            "address": "127.0.0.1",
            "public": True,
        }
    },
    "ckan": {
        "title": EVERYTHING,
        "acme": {"email": ADDRESS},
        "settings": SETTINGS | TYPED_SECRETS | {key: {"secret": key} for key in STORED_SECRETS},
    },
    "hdfs": {"settings": SETTINGS},
    "site": {"smtp": {"server": "mail.text.test", "sender": "a@text.test", "user": EVERYTHING}},
    "institution": {"title": INSTITUTION, "issuer": "https://login.text.test", "client_id": "a", "entitled": "a"},
    "organizations": {name: {"title": title} for name, title in ORGANIZATIONS.items()},
    "users": {user: {"name": name} for user, name in NAMES.items()},
}


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    environment = Environment(folder := tmp_path_factory.mktemp("text"))
    environment.file.write_text(yaml.safe_dump(PLATFORM, allow_unicode=True))
    with pytest.MonkeyPatch.context() as patch:
        for variable in ("XDG_CONFIG_HOME", "XDG_STATE_HOME"):
            patch.setenv(variable, str(tmp_path_factory.mktemp("home")))
        patch.delenv("DMSCTL_VAULT_PASSWORD_FILE", raising=False)
        patch.setenv("ANSIBLE_CONFIG", str(COLLECTION / "ansible.cfg"))
        with SecretStore(environment).edit(print) as values:
            values |= STORED_SECRETS | {f"users/{user}/password": name for user, name in NAMES.items()}
            generate.fill(values, environment.topology, "id", {})
        roles, playbook = (
            json.dumps({"roles": str(COLLECTION / "roles")}),
            Path(__file__).with_name("text_playbook.yml"),
        )
        subprocess.run(["ansible-playbook", "-i", folder, "-e", roles, playbook], stdin=subprocess.DEVNULL, check=True)
    return json.loads((folder / "written.json").read_bytes())


def ini(text):
    parser = configparser.ConfigParser()
    parser.read_file(io.StringIO(text, newline=None))  # a file's reader also ends a line at \r
    return dict(parser["app:main"])


def test_ckan_gets_its_title_settings_and_secrets(written):
    assert ini(written["ckan.ini"]).items() >= (SETTINGS | {"ckan.site_title": EVERYTHING}).items()
    assert ini(written["secrets.ini"]).items() >= (TYPED_SECRETS | STORED_SECRETS).items()


def test_hadoop_gets_its_settings(written):
    found = ElementTree.fromstring(written["hdfs-site.xml"].encode())
    assert {entry.findtext("name"): entry.findtext("value") for entry in found}.items() >= SETTINGS.items()


def test_modules_get_names_titles_and_passwords(written):
    people = written["people"]
    assert {user: people["accounts"][user]["name"] for user in NAMES} == NAMES
    assert {user: people["passwords"][user]["password"] for user in NAMES} == NAMES
    assert people["organizations"].items() >= ORGANIZATIONS.items()
    assert written["mail"]["user"] == EVERYTHING


def test_landing_page_shows_titles_as_text(written):
    page, shown = HTMLParser(), []
    page.handle_data = shown.append
    page.feed(written["index.html"])
    assert (shown.count(EVERYTHING), shown.count(INSTITUTION)) == (2, 1)


def test_script_hands_an_address_on_as_one_word(written, tmp_path):
    (certbot := tmp_path / "certbot").write_text('#!/bin/sh\nprintf "%s\\n" "$@"; exit 1\n')
    certbot.chmod(0o755)
    path = {"PATH": f"{tmp_path}:{os.defpath}"}
    done = subprocess.run(["sh"], input=written["acme.sh"], env=path, capture_output=True, text=True)
    assert f"--email={ADDRESS}" in done.stdout.splitlines()


def test_alertmanager_gets_a_password_through_its_yaml_parser(write):
    hosts = {"one": {"services": ["kerberos", "keycloak", "monitoring"]}}
    mail = {"server": "mail.text.test", "sender": "a@text.test", "to": "b@text.test", "user": EVERYTHING}
    environment = write(yaml.safe_dump({"domain": "text.test", "hosts": hosts, "monitoring": {"mail": mail}}))
    for password in SETTINGS.values():
        files = alerting.alertmanager_files(environment, {"monitoring/mail-password": password})
        [found] = yaml.safe_load(files[alerting.SETTINGS]["content"])["receivers"][0]["email_configs"]
        assert (found["auth_username"], found["auth_password"]) == (EVERYTHING, password)


def test_cloud_init_gets_the_comments_of_operators_keys(write):
    ssh.fill(values := {}, ["one"])
    keys = [" ".join([ssh.public_key(values[ssh.SHARED_KEY]), *name.split()]) for name in NAMES.values()]
    cloud = {"image": "Debian 12", "flavor": "small", "external_network": "public", "ssh_from": "192.0.2.0/24"}
    platform = {"provider": "openstack", "domain": "text.test", "hosts": {"one": {"public": True}}, "openstack": cloud}
    environment = write(yaml.safe_dump({**platform, "operators": keys}))
    user_data = _user_data(environment, environment.topology.hosts["one"], values)
    assert yaml.safe_load(user_data)["ssh_authorized_keys"] == keys


def is_accepted(name, value):
    try:
        generate.check_settable({}, name, value)
    except BadInput:
        return False
    return True


@given(TEXT, st.characters(max_codepoint=0xFF), TEXT)
@example("a", "\r", "debug = true")
def test_any_secret_that_is_accepted_reads_back_from_ckans_file(before, character, after):
    if is_accepted("smtp/password", secret := before + character + after):
        assert ini(ckan_ini({"app:main": {"key": secret}})) == {"dms.empty": "", "key": secret}


@pytest.mark.parametrize("name", ["solr/password", "keycloak/database-password", "transfers/nifi-secret"])
def test_secret_between_services_holds_nothing_that_curl_keycloak_or_nifi_would_expand(name):
    assert is_accepted(name, usual := generate.new_password(name))
    assert {piece for piece in PIECES if is_accepted(name, usual + piece)} == {"a", "true", "null", "007"}
