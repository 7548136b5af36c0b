"""The small platform's life, from an empty folder to `destroy`. The tests follow each other."""

import base64
import html
import json
import re
import subprocess
import threading

import pytest
from tests.scenarios.deployment import REPOSITORY, SMALL, eventually, run
from tests.scenarios.portal import Portal
from tests.scenarios.traces import command_lines, traces_of

from dmsctl.environment import Environment
from dmsctl.secrets.store import SecretStore

HOSTS = {"ckan", "nn-1", "nn-2", "dn-1", "dn-2"}
PASSWORD = 'it\'s {{ 7*7 }} "$HOME" 100%(x)s \\ é'
CONTENTS = """cd /; runuser -u ckan -- psql -At ckan -c "SELECT (SELECT count(*) FROM package), (SELECT count(*) FROM \
activity), (SELECT count(*) FROM \\"group\\"), (SELECT count(*) FROM jobs), (SELECT count(*) FROM resource_view)"; \
runuser -u ckan -- psql -At datastore -c '\\dt'; find /srv/dms/ckan/storage -type f; ls -d /run/dms-verify* || true"""


@pytest.fixture(scope="module")
def small(environment):
    with environment("small", SMALL) as deployment:
        yield deployment


@pytest.fixture(scope="module")
def first_run(small):
    """The first apply and verify at full verbosity, with every command line that ran meanwhile."""
    for name in ("ckan/admin-password", "kerberos/admin-password"):
        small.dmsctl("secret set", name, stdin=f"{PASSWORD}\n")
    seen, finished = set(), threading.Event()

    def watch():
        while not finished.wait(0.1):
            seen.update(command_lines())

    threading.Thread(target=watch, daemon=True).start()
    try:
        return small.dmsctl("apply", "--verify", "--json", "-vvvv"), seen
    finally:
        finished.set()


def test_plan_and_exec_work_before_apply_and_write_nothing(small):
    assert {host for host, *change in small.changes("plan") if change == ["create", "lab host"]} == HOSTS
    assert small.dmsctl("exec", "--", "cat", stdin="through").stdout == "through"
    assert list(small.folder.iterdir()) == [small.file]
    assert traces_of("small") == []


def test_apply_builds_a_platform_that_passes_its_checks(first_run):
    report = json.loads(first_run[0].stdout)
    assert {change["host"] for change in report["changes"]} == {*HOSTS, "controller"}
    assert {check["name"].partition(":")[0] for check in report["checks"]} == {"ckan", "hdfs", "hosts", "kerberos"}
    assert {check["outcome"] for check in report["checks"]} == {"passed"}


def test_second_apply_changes_nothing(small, first_run):
    assert small.changes("apply") == set()


def test_plain_ansible_agrees(small, first_run):
    recap = run("ansible-playbook", "-i", small.folder, "playbooks/site.yml", "--check", "--diff", cwd=REPOSITORY)
    assert len(re.findall(r"changed=0 +unreachable=0 +failed=0", recap.stdout)) == len(HOSTS)


def test_no_secret_shows_in_output_logs_or_process_lists(small, first_run):
    done, seen = first_run
    places = {
        "output": done.stdout + done.stderr,
        "process list": "\n".join(seen),
        "inventory": run("ansible-inventory", "-i", small.folder, "--list", cwd=REPOSITORY).stdout,
        "vault": (small.folder / "secrets.vault").read_text(),
        **{host: small.ssh(host, "journalctl --output=verbose") for host in HOSTS},
    }
    assert "hdfs.server.datanode" in places["process list"]  # so the hosts were watched too
    values = SecretStore(Environment(small.folder)).read()
    secrets = {name: value for name, value in values.items() if not name.endswith(("certificate", "truststore"))}
    for name, value in secrets.items():
        piece = max(value.splitlines(), key=len)[-40:]
        forms = (piece, json.dumps(piece)[1:-1], base64.b64encode(value.encode()).decode()[-60:])
        assert [place for place, text in places.items() if any(form in text for form in forms)] == [], name


def test_verify_leaves_nothing_behind(small, first_run):
    assert small.ssh("ckan", CONTENTS) == "0|0|0|0|0\npublic|_table_stats|table|ckan"
    assert small.hdfs("hdfs dfs -ls -R /user/dms-verify /tmp") == ""


def test_admin_signs_in_at_the_printed_address(small, first_run, tmp_path):
    portal = Portal(small)
    assert portal.url == json.loads(first_run[0].stdout)["urls"]["ckan"]
    browser = ("-b", tmp_path / "cookies", "-c", tmp_path / "cookies", "-L", "-e", f"{portal.url}/user/login")
    form = portal.request("/user/login", *browser, token=None)[1]
    csrf = html.unescape(re.search(r'name="_csrf_token" value="([^"]+)"', form)[1])
    fields = [f"_csrf_token={csrf}", "login=admin", f"password={PASSWORD}"]
    options = [word for field in fields for word in ("--data-urlencode", field)]
    status, page = portal.request("/user/login", *browser, *options, token=None)
    assert status == 200
    assert "/ckan-admin" in page


def test_exec_has_the_names_the_ca_and_the_realm(small, first_run):
    small.dmsctl("exec", "--", "kinit", "admin", stdin=PASSWORD)
    url = "https://nn-1.lab.test:9871/webhdfs/v1/?op=GETHOMEDIRECTORY"
    home = small.dmsctl("exec", "--", "curl", "-sSf", "--negotiate", "-u", ":", url).stdout
    assert json.loads(home) == {"Path": "/user/admin"}
    small.dmsctl("exec", "--", "sh", "-c", "exit 7", expect=7)


def test_deleted_file_goes_to_the_trash(small, first_run):
    assert "to trash" in small.hdfs("hdfs dfs -touchz 'é x' && hdfs dfs -rm 'é x' 2>&1", host="ckan")


def test_ssh_passes_on_input_arguments_and_exit_code(small, first_run):
    assert small.dmsctl("ssh", "dn-2", "--", "sh", "-c", "cat; exit 3", stdin="a b", expect=3).stdout == "a b"
    assert small.ssh("dn-2", "whoami | tr a-z A-Z") == "ROOT"


def test_lab_has_no_route_out(small, first_run):
    for routes in (small.ssh("ckan", "ip route"), small.dmsctl("exec", "--", "/sbin/ip", "route").stdout):
        assert [line.split()[0] for line in routes.splitlines()] == ["10.213.0.0/16"]


def test_status_names_a_stopped_service_and_apply_starts_it(small, first_run):
    assert small.unhealthy() == {}
    small.ssh("dn-1", "systemctl stop hdfs-datanode")
    assert "dmsctl apply" in small.dmsctl("status", expect=1).stdout
    assert "SHUTDOWN_MSG" in small.dmsctl("logs", "datanode").stdout
    assert small.apply_as_planned("--limit", "dn-1") == {("dn-1", "start", "hdfs-datanode")}


def test_destroy_asks_and_then_leaves_nothing(small, first_run):
    assert "nn-1" in small.refusal("destroy", code=2)
    small.dmsctl("destroy", stdin="n\n", expect=1)
    assert traces_of("small")
    small.dmsctl("destroy", stdin="y\n")
    eventually(lambda: traces_of("small") == [], timeout=20)
    assert small.secret("ckan/admin-password") == PASSWORD
    assert subprocess.call(small.command("exec", "--", "true")) == 0
