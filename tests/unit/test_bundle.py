import hashlib
import json
import tarfile

import pytest

from dmsctl.artifacts.bundle_file import Manifest, lock_member, release_member, write_bundle
from dmsctl.artifacts.bundle_in_use import bundle_in_use, working_folder
from dmsctl.artifacts.catalog import cache_folder
from dmsctl.artifacts.recipe import sha256_of
from dmsctl.bundle import packages_of, using
from dmsctl.errors import BadInput
from dmsctl.prepare import releases_of

STATIC = """provider: static
domain: a.test
hosts:
  one: {services: [kerberos], address: 127.0.0.1}
"""
LAB = "domain: a.test\nhosts:\n  one: {services: [kerberos]}\n"
CONTENT = bytes(range(256)) * 10_000


@pytest.fixture
def bundle_of(tmp_path):
    def bundle_of(environment, **fields):
        contents = {}
        for release in releases_of(environment).values():
            release.pin()
            contents[lock_member(release.lock_name)] = json.dumps(release.lock()).encode()
            contents[release_member(release.path)] = CONTENT
        files = {name: tmp_path / f"member-{number}" for number, name in enumerate(contents)}
        for name, file in files.items():
            file.write_bytes(contents[name])
        usual = {"dmsctl": "0.1.0", "created": "noon", "systems": ["debian 12"], "packages": packages_of(environment)}
        manifest = Manifest(**usual | fields, sha256={name: sha256_of(file) for name, file in files.items()})
        write_bundle(tmp_path / "b.tar", manifest, files)
        return tmp_path / "b.tar"

    return bundle_of


def refusal(environment, path):
    with pytest.raises(BadInput) as caught, using(environment, path):
        pytest.fail("The bundle was accepted.")
    return str(caught.value)


def test_releases_come_from_the_bundle_only_while_it_is_in_use(write, bundle_of):
    environment = write(STATIC)
    with using(environment, bundle_of(environment)), using(environment, None):
        file, digest = releases_of(environment)["restic"].packed()
        assert (file.read_bytes(), digest) == (CONTENT, hashlib.sha256(CONTENT).hexdigest())
    assert not file.exists()
    assert bundle_in_use() is None


def test_lock_that_the_folder_lacks_is_taken_from_an_accepted_bundle_only(write, bundle_of):
    own_restic = f"restic: {{archive: {{url: gone.tgz, sha256: {'a' * 64}}}}}\n"
    bundle = bundle_of(environment := write(STATIC + own_restic))
    (lock,) = (environment.folder / "locks").iterdir()
    pinned = json.loads(lock.read_bytes())
    lock.unlink()
    assert "restic" not in refusal(write(STATIC.replace("kerberos", "ckan") + own_restic), bundle)
    assert not lock.exists()
    with using(write(STATIC + own_restic), bundle):
        assert json.loads(lock.read_bytes()) == pinned


def test_bundle_cut_at_any_place_is_refused(write, bundle_of):
    whole = (bundle := bundle_of(environment := write(STATIC))).read_bytes()
    with tarfile.open(bundle) as tar:
        places = [n for m in tar for n in (m.offset, m.offset + 100, m.offset_data, m.offset_data + m.size - 1)]
    for length in places[1:]:
        bundle.write_bytes(whole[:length])
        assert "is damaged" in refusal(environment, bundle), length


def test_changed_byte_in_any_member_or_header_is_refused(write, bundle_of):
    whole = (bundle := bundle_of(environment := write(STATIC))).read_bytes()
    with tarfile.open(bundle) as tar:
        places = [n for m in tar for n in (m.offset + 125, m.offset_data, m.offset_data + m.size - 1)]
    for place in places:
        bundle.write_bytes(whole[:place] + bytes([whole[place] ^ 0x80]) + whole[place + 1 :])
        assert "is damaged" in refusal(environment, bundle), place


def test_newer_format_is_refused(write, bundle_of):
    environment = write(STATIC)
    assert "Upgrade dmsctl" in refusal(environment, bundle_of(environment, format=2))


def test_what_the_file_has_gained_is_named(write, bundle_of):
    bundle = bundle_of(write(STATIC))
    message = refusal(write(STATIC.replace("kerberos", "kerberos, ckan")), bundle)
    assert all(lacking in message for lacking in ("ckan-2.", "solr-9.", "the package postgresql"))
    assert "restic-0.1.0" in refusal(write(STATIC + "restic: {version: 0.1.0}"), bundle)


def test_lab_of_another_system_is_refused(write, bundle_of):
    environment = write(LAB + "lab: {image: Debian 13}")
    assert "runs debian 13" in refusal(environment, bundle_of(environment))


@pytest.mark.parametrize(
    ("name", "message"),
    [("missing.tar", "No such file"), ("inventories", "Is a directory"), ("inventories/trial/platform.yml", "not a")],
)
def test_apply_refuses_what_is_no_bundle(write, run, name, message):
    environment = write(LAB)
    assert message in run("dmsctl", "apply", "--bundle", name, expect=2)
    assert list(environment.folder.iterdir()) == [environment.file]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["inventories/trial/platform.yml"], "is not a bundle"),
        (["-o", "inventories"], "is not a bundle"),
        (["nowhere/b.tar"], "not a folder"),
        (["a.tar", "-o", "b.tar"], "not both"),
    ],
)
def test_bundle_overwrites_nothing_else(write, run, arguments, message):
    environment = write(LAB)
    assert message in run("dmsctl", "bundle", *arguments, expect=2)
    assert environment.file.read_text() == LAB


def test_failed_write_keeps_the_last_bundle(write, bundle_of, tmp_path):
    before = (bundle := bundle_of(write(STATIC))).read_bytes()
    manifest = Manifest(dmsctl="0.1.0", created="noon", systems=[], packages=[], sha256={})
    with pytest.raises(FileNotFoundError):
        write_bundle(bundle, manifest, {"gone": tmp_path / "gone"})
    assert bundle.read_bytes() == before
    assert list(tmp_path.glob(".b.tar*")) == []


def test_files_of_a_killed_run_are_removed_but_not_those_of_a_live_one():
    (killed := cache_folder() / "bundles/killed").mkdir(parents=True)
    with working_folder() as live, working_folder():
        assert live.exists()
        assert not killed.exists()
