"""dmsctl outside its checkout: installed in each way, and run by somebody who is not root."""

import json
import os
import shlex

import pytest
from tests.scenarios import installing, workstation
from tests.scenarios.deployment import REPOSITORY, Deployment, eventually, run

KDC = "domain: trial.test\nlab: {image: Debian 13}\nhosts: {kdc: {services: [kerberos], volume: 1 GB}}\n"


@pytest.fixture(scope="module")
def commit():
    return run("git", "-C", REPOSITORY, "rev-parse", "HEAD").stdout.strip()


@pytest.fixture(scope="module")
def tool(commit, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tool")
    program = installing.as_a_tool(folder, f"git+{REPOSITORY.as_uri()}@{commit}")
    run(*program, "init", "trial")
    lab = Deployment(folder / "inventories/trial", None, program)
    lab.file.write_text(KDC)
    try:
        lab.dmsctl("apply")
        yield lab
    finally:
        lab.dmsctl("destroy", "--yes")


def test_tool_from_a_git_url_converges_and_verifies(tool):
    assert {check["outcome"] for check in tool.json("verify")["checks"]} == {"passed"}
    assert tool.changes("apply") == set()


def test_collection_from_ansible_galaxy_mends_a_host(commit, tool):
    folder = tool.folder.parents[1]
    programs, variables = folder / "tools/dmsctl/bin", os.environ | {"ANSIBLE_COLLECTIONS_PATH": str(folder / "galaxy")}
    run(programs / "ansible-galaxy", "collection", "install", f"git+{REPOSITORY.as_uri()},{commit}", env=variables)
    tool.ssh("kdc", "rm /etc/krb5.conf")
    playbook = (programs / "ansible-playbook", "-vv", "-i", tool.folder, "dms.platform.site")
    shown = run(*playbook, cwd=folder, env=variables).stdout
    assert f"task path: {folder}/galaxy/ansible_collections/dms/platform/roles/kerberos/" in shown
    assert tool.changes("plan") == set()


@pytest.fixture(scope="module", params=["Debian 12", "Debian 13"])
def desk(environment, request, tmp_path_factory):
    """Ana has installed the wheel for herself, and applied. Her umask is 077, and sudo wants her password."""
    with environment("desk", workstation.PLATFORM) as deployment:
        deployment.set("lab/image", request.param)
        deployment.dmsctl("apply")
        desk, scratch = workstation.Workstation(deployment), tmp_path_factory.mktemp("equipment")
        desk.equip(installing.wheel(scratch), scratch)
        desk.session(f"{workstation.PYTHON} -m pip install --user --no-index --find-links /opt/wheels dmsctl")
        desk.session(f"dmsctl init trial; printf %s {shlex.quote(KDC)} > inventories/trial/platform.yml")
        desk.session("echo 'raise SystemExit(\"Root ran a file of the current folder.\")' > shutil.py")
        assert "[sudo]" in desk.session("dmsctl apply")
        yield desk


def test_lab_outlasts_the_login_and_needs_no_root_for_its_daily_use(desk):
    desk.as_root("systemctl stop user-$(id -u ana).slice; systemctl daemon-reexec")
    shown = desk.session("dmsctl verify; dmsctl status; dmsctl apply; dmsctl ssh kdc -- cat /etc/os-release")
    assert "No changes" in shown
    assert "trixie" in shown
    assert "[sudo]" not in shown


def test_exec_runs_as_the_user_and_passes_on_input_and_exit_code(desk):
    line = "dmsctl secret get kerberos/admin-password | dmsctl exec -- sh -c 'kinit admin && id -un && exit 7'"
    assert desk.session(line, expect=7).endswith("\nana\n")


def test_lab_ends_at_the_signal_of_a_shutdown(desk):
    processes = "cat /sys/fs/cgroup/dmsctl-*/supervisor/cgroup.procs /sys/fs/cgroup/dmsctl-*/*/supervisor/cgroup.procs"
    desk.as_root(f"kill $({processes})")
    eventually(lambda: not desk.as_root(processes, expect=None))
    desk.session("dmsctl apply")


def test_lab_starts_again_after_a_reboot(desk):
    desk.reboot()
    desk.session("dmsctl apply --verify --json > applied.json")
    changes = json.loads(desk.as_root("cat ~ana/applied.json"))["changes"]
    assert {"host": "kdc", "resource": "lab host", "action": "start"} in changes


def test_destroy_leaves_nothing_and_her_home_is_all_hers(desk):
    desk.session("dmsctl destroy --yes")
    assert desk.as_root("find ~ana ! -user ana; find /srv/dms/labs /sys/fs/cgroup/dmsctl-* || true") == ""
    assert desk.as_root("pgrep -l 'nspawn|krb5kdc' || true") == ""
