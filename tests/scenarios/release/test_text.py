"""Odd text, read back from the real KDC, directory, Keycloak, PostgreSQL and systemd."""

import json

import jwt
import pytest
from tests.scenarios.people import Sites
from tests.texts import sample

from dmsctl.environment import Environment
from dmsctl.formats import unit_file
from dmsctl.secrets.generate import check_settable
from dmsctl.secrets.store import SecretStore

PLATFORM = "domain: text.test\nhosts: {login: {services: [kerberos, keycloak], volume: 2 GB, public: true}}\n"
TEXTS = {f"user{number}": text for number, text in enumerate(sample(60, one_line=True))}
PASSWORDS = {user: f"{text}eight{text[::-1]}{text}" for user, text in TEXTS.items()}
TUNING = "a  'b' \"c\" \\ \\\\ \\n $HOME ${x} $(id) `id` * ; %n é"  # with no Jinja, which group_vars may use


@pytest.fixture(scope="module")
def lab(environment):
    with environment("text", PLATFORM) as lab:
        lab.set("users", {user: {"name": text} for user, text in TEXTS.items()})
        with SecretStore(Environment(lab.folder)).edit(print) as values:
            for user, password in PASSWORDS.items():
                check_settable(values, name := f"users/{user}/password", password)
                values[name] = password
        with lab.tuned(postgresql_settings={"dms.text": TUNING}, keycloak_java_options=[f"-Ddms.text={TUNING}"]):
            lab.dmsctl("apply")
            assert lab.changes("plan") == set()
        yield lab


def test_each_password_signs_in_and_each_name_is_in_the_token(lab):
    sites = Sites(lab)  # a password goes through Keycloak and the directory to the KDC
    tokens = {user: sites.token(user, password) for user, password in PASSWORDS.items()}
    names = {user: jwt.decode(token, options={"verify_signature": False})["name"] for user, token in tokens.items()}
    assert names == {user: text.strip() for user, text in TEXTS.items()}


def test_tuning_reaches_postgresql_and_the_jvm(lab):
    assert lab.ssh("login", "cd /; runuser -u postgres -- psql -Atc 'SHOW dms.text'") == TUNING
    assert f"-Ddms.text={TUNING}" in lab.ssh("login", "cat /proc/$(pgrep -u keycloak java)/cmdline").split("\0")


def test_systemd_hands_on_arguments_and_variables(lab):
    texts = ["", ";", "a\rb", *sample(200)]
    variables = {f"TEXT_{number}": text for number, text in enumerate(texts)}
    program = "import json, os, sys; json.dump([sys.argv[1:], dict(os.environ)], open('/run/heard', 'w'))"
    service = {"Type": "oneshot", "Environment": variables, "ExecStart": [["/usr/bin/python3", "-c", program, *texts]]}
    start = "cat > /run/systemd/system/text.service && systemctl start text && cat /run/heard"
    arguments, environment = json.loads(lab.ssh("login", start, stdin=unit_file({"Service": service})))
    assert arguments == texts
    assert environment.items() >= variables.items()
