"""The wheel, the source archive and the collection, as their own tools build and read them."""

import json
import shutil
import subprocess
import sys
import tarfile
import zipfile
from importlib.metadata import version
from pathlib import Path

import pytest
import yaml
from uv import find_uv_bin

REPOSITORY = Path(__file__).parents[2]
CODE = ("extensions", "meta", "playbooks", "plugins", "roles")
ROLES = sorted((REPOSITORY / "roles").iterdir())
LITTER = ("dist/dmsctl.whl", "prod.bundle.tar", "prod/platform.yml", "prod/secrets.vault", "roles/hue/.main.yml.swp")
WITHOUT_PACKAGE = "import sys; sys.modules['dmsctl'] = None; from ansible.cli.playbook import main; main()"


def output(*command, **options):
    return subprocess.check_output(command, stdin=subprocess.DEVNULL, text=True, **options)


def sources(*folders):
    listed = output("git", "ls-files", "--cached", "--others", "--exclude-standard", *folders, cwd=REPOSITORY)
    return {name for name in listed.splitlines() if (REPOSITORY / name).exists()}


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkout")
    for name in sources():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(REPOSITORY / name, folder / name, follow_symlinks=False)
    return folder


@pytest.fixture(scope="module")
def collection(checkout, tmp_path_factory):
    littered = shutil.copytree(checkout, tmp_path_factory.mktemp("littered") / "checkout", symlinks=True)
    for name in LITTER:
        (littered / name).parent.mkdir(exist_ok=True)
        (littered / name).touch()
    output("ansible-galaxy", "collection", "build", cwd=littered)
    return littered / f"dms-platform-{version('dmsctl')}.tar.gz"


@pytest.fixture
def installed(collection, run, tmp_path, monkeypatch):
    monkeypatch.setenv("ANSIBLE_COLLECTIONS_PATH", str(tmp_path / "collections"))
    run("ansible-galaxy", "collection", "install", "--offline", "--force", collection)
    run("dmsctl", "init", "trial")
    return tmp_path / "collections/ansible_collections/dms/platform"


@pytest.mark.parametrize("way", [["--wheel"], []], ids=["from the checkout", "from the source archive"])
def test_wheel_holds_the_package_and_the_whole_collection(checkout, tmp_path, way):
    output(find_uv_bin(), "build", "--quiet", *way, "--out-dir", tmp_path, checkout)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        held = {name for name in wheel.namelist() if ".dist-info/" not in name}
    in_collection = (name.removeprefix("tests/") for name in sources(*CODE, "ansible.cfg", "tests/checks"))
    assert held == {
        *(name.removeprefix("cli/") for name in sources("cli/dmsctl")),
        *(f"ansible_collections/dms/platform/{name}" for name in in_collection),
    }


def test_collection_holds_its_code_and_its_manual_and_no_litter(collection):
    with tarfile.open(collection) as archive:
        held = {member.name for member in archive if not member.isdir()}
    assert held == {"FILES.json", "MANIFEST.json", *sources(*CODE, "docs", "ansible.cfg", "CHANGELOG.md", "README.md")}


def test_playbook_is_read_from_the_installed_collection(installed, run):
    listed = run("ansible-playbook", "-i", "inventories/trial", "dms.platform.site", "--list-hosts")
    assert str(installed / "playbooks/site.yml") in listed
    assert "dn-2" in listed


def test_collection_without_the_package_says_what_to_install(installed, run):
    refusal = run(sys.executable, "-c", WITHOUT_PACKAGE, "-i", "inventories/trial", "dms.platform.site", expect=1)
    assert "needs the Python package dmsctl" in " ".join(refusal.split())


def test_collection_of_another_version_than_the_package_is_refused(checkout, installed, run, tmp_path):
    other = shutil.copytree(checkout, tmp_path / "other", symlinks=True)
    (other / "roles/redis/defaults/main.yml").write_text("redis_settings: {}\n")
    output("ansible-galaxy", "collection", "build", cwd=other)
    run("ansible-galaxy", "collection", "install", "--offline", "--force", *other.glob("*.tar.gz"))
    refusal = run("ansible-playbook", "-i", "inventories/trial", "dms.platform.site", expect=1)
    assert "roles/redis/defaults/main.yml differs" in " ".join(refusal.split())


@pytest.mark.parametrize("kind", ["callback", "filter", "inventory", "lookup", "module"])
def test_ansible_doc_reads_every_plugin(kind):
    folders = ("modules", "action") if kind == "module" else (kind,)
    names = {f"dms.platform.{file.stem}" for folder in folders for file in REPOSITORY.glob(f"plugins/{folder}/*.py")}
    names.discard("dms.platform.in_session")  # no task names it
    if kind == "filter":  # a file has many
        names = set(json.loads(output("ansible-doc", "--json", "--type=filter", "--list", "dms.platform")))
    manuals = json.loads(output("ansible-doc", "--json", f"--type={kind}", *names))
    assert names
    assert {name for name, manual in manuals.items() if manual["doc"]["short_description"]} == names


@pytest.mark.parametrize("role", ROLES, ids=lambda role: role.name)
def test_argument_spec_agrees_with_the_role(role):
    entry_points = yaml.safe_load((role / "meta/argument_specs.yml").read_text())["argument_specs"]
    defaults = yaml.safe_load(file.read_text()) if (file := role / "defaults/main.yml").exists() else {}
    options = {name: option for entry in entry_points.values() for name, option in entry.get("options", {}).items()}
    assert entry_points
    assert set(entry_points) <= {file.stem for file in role.glob("tasks/*.yml")}
    assert set(options) == set(defaults)
    for name, default in defaults.items():
        assert options[name]["description"]
        assert type(default).__name__ == options[name]["type"] or default.startswith("{{")
