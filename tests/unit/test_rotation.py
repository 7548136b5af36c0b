import hashlib
import json
import os
import shutil
import time
from pathlib import Path

import pytest

from dmsctl import people
from dmsctl.backup import folder
from dmsctl.backup.adoption import Adoption
from dmsctl.environment import Environment
from dmsctl.errors import BadInput, Failure
from dmsctl.playbook import Outcome
from dmsctl.rotation.keytabs import Keytabs
from dmsctl.rotation.passwords import ROTATED, Passwords
from dmsctl.rotation.vault_key import VaultKey
from dmsctl.secrets import generate
from dmsctl.secrets.keytab import key_type, keytab
from dmsctl.secrets.service_keys import SEED, ServiceKeys
from dmsctl.secrets.store import KEY_VARIABLE, ROTATION_VARIABLE, SecretStore, decrypted
from dmsctl.secrets.unfinished import NOTE, Unfinished
from dmsctl.services import TABLE

PLATFORM = "domain: a.test\nhosts:\n  one: {services: [ckan, kerberos, keycloak]}\nusers: {ana: {}}\n"
HOUR = 3600


def built(environment):
    with (store := SecretStore(environment)).edit(print) as values:
        generate.fill(values, environment.topology, "id", {})
    return store


class Hosts:
    """Stands for site.yml, and notes the secrets that each real run has read."""

    def __init__(self, environment, fails_at=None, pending=()):
        self.environment, self.fails_at, self.pending, self.given = environment, fails_at, pending, []

    def __call__(self, arguments):
        if "--check" in arguments:
            changes = [{"resource": resource, "action": "update"} for resource in self.pending]
            return Outcome([{"event": "ok", "host": "one", "changes": changes}])
        self.given.append(SecretStore(self.environment).read())
        if len(self.given) == self.fails_at:
            raise Failure("cut short")
        return Outcome([{"event": "ok", "host": "one", "survey": {"ticket_life": HOUR}}])


def rotate(kind, environment, **options):
    (rotation := kind(environment, hosts := Hosts(environment, **options), print)).plan()
    if "fails_at" in options:
        with pytest.raises(Failure, match="cut short"):
            rotation.perform()
    else:
        rotation.perform()
    return hosts.given


def versions(values):
    keys = ServiceKeys.of(values[SEED])
    return keys.version, [generation.version for generation in keys.generations]


def test_keytab_of_a_seed_that_was_never_rotated_is_the_one_that_hosts_have():
    made = keytab(ServiceKeys.of("seed"), "A.TEST", ["hdfs/one.a.test", "HTTP/one.a.test"])
    assert hashlib.sha256(made).hexdigest() == "5eed2c5f0a5a14b48d922b1f69bacf0d8996e695a8b41f474acdaae9478c8519"


def test_next_key_never_has_the_type_of_the_present_one():
    assert all(key_type(version) != key_type(version + 1) for version in range(1, 300))


@pytest.mark.parametrize("fails_at", [1, 2])
def test_kdc_switches_only_after_a_whole_run_has_spread_the_same_key(write, fails_at):
    store = built(environment := write(PLATFORM))
    given = rotate(Keytabs, environment, fails_at=fails_at) + rotate(Keytabs, environment)
    spread, switched = (1, [1, 2]), (2, [1, 2])
    assert [*map(versions, given)] == ([spread, spread, switched] if fails_at == 1 else [spread, switched, switched])
    assert len({ServiceKeys.of(values[SEED]).generations[-1] for values in (*given, store.read())}) == 1
    assert NOTE not in store.read()


def test_old_keys_leave_with_the_first_apply_after_their_tickets_and_nobodys_password_moves(write, monkeypatch):
    before = (store := built(environment := write(PLATFORM))).read()
    rotate(Keytabs, environment), rotate(Keytabs, environment)
    generate.fill(values := store.read(), environment.topology, "id", {})
    assert versions(values) == (3, [1, 2, 3])

    later = time.time() + 2 * HOUR
    monkeypatch.setattr(time, "time", lambda: later)
    with monkeypatch.context() as rotating:
        rotating.setenv(ROTATION_VARIABLE, str(store.file))
        generate.fill(values, environment.topology, "id", {})
    assert versions(values) == (3, [1, 2, 3])
    generate.fill(values, environment.topology, "id", {})
    assert versions(values) == (3, [3])
    assert people.passwords(environment.topology, values) == people.passwords(environment.topology, before)
    assert json.loads(decrypted(store.key(), store.file.read_bytes()))["format"] == 2


def test_passwords_are_drawn_once_and_the_directory_takes_both_until_its_readers_have_moved(write):
    before = (store := built(environment := write(PLATFORM))).read()
    first, second, last = rotate(Passwords, environment, fails_at=1) + rotate(Passwords, environment)
    reader = "openldap/keycloak-password"
    assert first[reader] == second[reader] == last[reader] != before[reader]
    assert (Unfinished.among(second).former[reader], Unfinished.among(last).former) == (before[reader], {})
    assert {name for name, value in store.read().items() if before[name] != value} == ROTATED & before.keys()


def test_no_secret_that_tokens_or_stored_data_depend_on_is_rotated():
    kept = {name for row in TABLE.values() for name in row.passwords} - ROTATED
    assert kept >= {"ckan/token-secret", "ckan/secret-key", "nifi/sensitive-key", "vault/seal-secret", SEED}
    assert not [name for name in ROTATED if not any(name in row.passwords for row in TABLE.values())]


def test_pending_change_is_refused_and_names_apply(write):
    before = (store := built(environment := write(PLATFORM))).file.read_bytes()
    with pytest.raises(BadInput, match=r"(?s)one: update /etc/a.*and 2 more.*dmsctl apply"):
        rotate(Passwords, environment, pending=[f"/etc/{name}" for name in "abcdefg"])
    assert store.file.read_bytes() == before


@pytest.mark.parametrize("edit", ["file", "secret"])
def test_edit_after_a_killed_rotation_does_not_ride_along(write, edit):
    store = built(environment := write(PLATFORM))
    rotate(Passwords, environment, fails_at=1)
    Passwords(environment, half_spread := Hosts(environment, pending=["/etc/a"]), print).plan()
    if edit == "file":
        write(f"{PLATFORM}ckan: {{title: Other}}")
    else:
        with store.edit(print) as values:
            values["users/ana/password"] = "another one"
    with pytest.raises(BadInput, match="dmsctl apply"):
        Passwords(environment, half_spread, print).plan()
    with pytest.raises(BadInput, match="dmsctl rotate passwords"):
        rotate(Keytabs, environment)


@pytest.mark.parametrize(
    ("what", "code", "words"),
    [("certificates", 1, "dmsctl apply"), ("vault-key", 1, "dmsctl apply"), ("keytabs", 2, "no kerberos")],
)
def test_nothing_to_rotate_is_said_plainly(write, run, what, code, words):
    environment = write("domain: a.test\nhosts:\n  one: {services: [ckan]}\n")
    assert words in run("dmsctl", "rotate", what, expect=code)
    assert [*environment.folder.iterdir()] == [environment.file]


def test_own_key_is_replaced_and_the_old_one_kept_aside(write, run, tmp_path):
    before, old = (store := built(write(PLATFORM))).read(), store.key()
    files = {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}
    plan = json.loads(run("dmsctl", "rotate", "vault-key", "--plan", "--json"))
    assert files == {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}

    assert json.loads(run("dmsctl", "rotate", "vault-key", "--json")) == plan
    shown = run("ansible-vault", "decrypt", "--output=-", "--vault-password-file", store.key_files.named, store.file)
    assert json.loads(shown)["secrets"] == before
    assert decrypted(old, store.file.read_bytes()) is None
    assert [file.read_bytes().strip() for file in store.key_files.retired()] == [old]
    assert not any(file.stat().st_mode & 0o077 for file in store.key_file.parent.iterdir())


def test_shared_key_is_never_written_and_no_key_gets_into_a_backup(write, tmp_path, monkeypatch):
    environment = write(PLATFORM)
    (shared := environment.folder / "team.key").write_text("shared\n")
    shared.chmod(0o400)
    monkeypatch.setenv(KEY_VARIABLE, str(shared))
    (tmp_path / "other").mkdir()
    with (other := SecretStore(Environment(tmp_path / "other"))).edit(print) as values:
        values["a"] = "1"
    before = (store := built(environment)).read()

    rotate(VaultKey, environment), rotate(VaultKey, environment)
    assert (shared.read_text(), other.read(), store.read()) == ("shared\n", {"a": "1"}, before)
    assert decrypted(b"shared", store.file.read_bytes()) is None
    assert [file.name for file in folder.contents(environment)[0]] == [
        "environment.id",
        "platform.yml",
        "secrets.vault",
    ]

    monkeypatch.setenv(KEY_VARIABLE, str(own := store.key_file))
    rotate(VaultKey, environment)
    assert (store.key_file, store.read()) == (own, before)


def test_key_in_a_folder_that_cannot_be_written_is_refused_up_front(write, monkeypatch):
    before = (store := built(environment := write(PLATFORM))).file.read_bytes()
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK and Path(path).exists())  # root may write all
    with pytest.raises(BadInput, match=KEY_VARIABLE):
        rotate(VaultKey, environment)
    assert store.file.read_bytes() == before


@pytest.mark.parametrize("renames", range(5))
def test_secrets_open_wherever_a_change_of_key_dies(write, monkeypatch, renames):
    before, old = (store := built(environment := write(PLATFORM))).read(), store.key()
    allowed, replace = [*range(renames)], Path.replace
    with monkeypatch.context() as dying:
        dying.setattr(Path, "replace", lambda *paths: (allowed.pop(), replace(*paths)))
        with pytest.raises(IndexError, match="pop from empty list"):
            rotate(VaultKey, environment)
    assert store.read().items() >= before.items()
    drawn = [file.read_bytes().strip() for file in store.key_files.candidates() if file.read_bytes().strip() != old]

    rotate(VaultKey, environment)
    assert (store.read(), store.key_files.candidates()) == (before, [store.key_files.named])
    assert old != store.key()
    assert drawn in ([], [store.key()])


def test_stale_draft_never_takes_the_place_of_the_key(write):
    store = built(environment := write(PLATFORM))
    VaultKey(environment, Hosts(environment), print).enter(0)
    key = store.key()
    store.key_files.draw()
    rotate(VaultKey, environment)
    assert store.key() == store.key_files.named.read_bytes().strip() == key


def test_new_key_of_an_environment_that_was_never_applied_makes_no_host(write):
    environment = write(f"{PLATFORM}backup: {{repository: /srv/safe}}")
    with (store := SecretStore(environment)).edit(print) as values:
        values["sources/a/password"] = "1"
    old = store.key()
    assert rotate(VaultKey, environment) == []
    assert (store.read(), store.key() != old) == ({"sources/a/password": "1"}, True)


def test_backup_from_the_middle_of_a_rotation_does_not_bring_it_back(write, tmp_path):
    store = built(environment := write(PLATFORM))
    rotate(Passwords, environment, fails_at=1)
    shutil.copytree(environment.folder, tmp_path / "saved")
    rotate(Passwords, environment)
    assert Adoption(store, SecretStore(Environment(tmp_path / "saved")), same_repository=True).values == {}
