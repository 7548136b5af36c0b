import json
import shutil
from pathlib import Path

import pytest

BROKEN = "domain: a.test\nhosts:\n  web: {services: [ckn]}\n"


@pytest.fixture
def trial(run):
    run("dmsctl", "init", "trial")
    return Path("inventories/trial")


def test_init_writes_a_valid_file_and_never_overwrites_one(run, trial):
    assert "is valid: 5 hosts" in run("dmsctl", "validate", "-e", "trial")
    assert "exists already" in run("dmsctl", "init", "trial", expect=2)


def test_show_fills_in_defaults_and_expands_hosts(run, trial):
    shown = json.loads(run("dmsctl", "show", "-e", str(trial), "--json"))
    assert shown["hosts"]["dn-2"]["volume"] == 20 << 30
    assert (shown["ckan"]["max_upload"], shown["kerberos"]["realm"]) == (10 << 30, "TRIAL.TEST")


@pytest.mark.parametrize("verb", ["validate", "show", "plan", "apply", "status", "verify", "prune"])
def test_mistake_stops_every_command_before_it_touches_anything(run, write, verb):
    environment = write(BROKEN)
    assert "inventories/trial/platform.yml:3: " in run("dmsctl", verb, "-e", "trial", expect=2)
    assert "ckn" in json.dumps(json.loads(run("dmsctl", verb, "-e", "trial", "--json", expect=2)))
    assert list(environment.folder.iterdir()) == [environment.file]


def test_unknown_names_get_a_suggestion(run, trial):
    assert "Did you mean trial?" in run("dmsctl", "show", "-e", "trail", expect=2)
    assert "Did you mean ckan?" in run("dmsctl", "ssh", "ckn", expect=2)
    assert "Did you mean datanode?" in run("dmsctl", "logs", "datanodes", expect=2)


def test_secret_is_stored_as_typed(run, trial):
    run("dmsctl", "secret", "set", "smtp/password", stdin="\ufeff p{{ 7*7 }}é \r\n".encode())
    assert run("dmsctl", "secret", "get", "smtp/password") == " p{{ 7*7 }}é \n"
    assert run("dmsctl", "secret", "list") == "smtp/password\n"
    assert "empty" in run("dmsctl", "secret", "set", "smtp/password", expect=2)


def test_folder_is_an_inventory_whose_text_stays_text(run, trial):
    file = trial / "platform.yml"
    file.write_text(file.read_text().replace("Research data", "'{{ 7*7 }}'"))
    (trial / "notes.txt").write_text("not an inventory")
    (trial / "group_vars").mkdir()
    (trial / "group_vars/all.yml").write_text("dms: overridden")
    listing = json.loads(run("ansible-inventory", "-i", str(trial), "--list"))
    assert listing["svc_secondary_namenode"]["hosts"] == ["nn-2"]
    assert '"{{ 7*7 }}"' in run("ansible", "-i", str(trial), "ckan", "-m", "debug", "-a", "var=dms.ckan.title")
    assert not (trial / "environment.id").exists()


def test_invalid_inventory_fails_plain_ansible(run, trial, write):
    write(BROKEN)
    assert "Did you mean ckan?" in " ".join(run("ansible", "-i", str(trial), "all", "--list-hosts", expect=1).split())


def test_copy_with_the_original_id_cannot_act_on_the_original(run, trial):
    run("dmsctl", "secret", "set", "a", stdin=b"1")
    shutil.copytree(trial, "inventories/copy")
    for verb in (["plan"], ["apply"], ["destroy", "--yes"]):
        assert "is a copy of trial" in run("dmsctl", *verb, "-e", "copy", expect=2)
    assert run("dmsctl", "secret", "get", "a", "-e", "trial") == "1\n"


def test_protected_environment_is_not_destroyed_even_when_its_file_is_broken(run, write):
    write(f"protected: yes\n{BROKEN}")
    assert "ckn" in run("dmsctl", "destroy", "--yes", expect=2)
    write(f"protected: yes\n{BROKEN}".replace("ckn", "ckan"))
    assert "is protected" in run("dmsctl", "destroy", "--yes", expect=2)
