"""The life of what `make up` builds, from an empty folder to `destroy`. The tests follow each other."""

import base64
import html
import json
import re
import subprocess
import threading

import ckanapi
import pytest
from tests.scenarios.catalogue import Catalogue
from tests.scenarios.deployment import LAB, REPOSITORY, eventually, run
from tests.scenarios.governed import Files
from tests.scenarios.people import Sites, chromium
from tests.scenarios.portal import Portal
from tests.scenarios.researchers import Researcher
from tests.scenarios.traces import command_lines, traces_of

from dmsctl.environment import Environment
from dmsctl.secrets.store import SecretStore

HOSTS = {"ckan", "nn-1", "nn-2", "admin", "dn-1", "dn-2", "nifi", "hpc"}
PASSWORD = 'it\'s {{ 7*7 }} "$HOME" 100%(x)s \\ é'
CONTENTS = """cd /; runuser -u ckan -- psql -At ckan -c "SELECT (SELECT count(*) FROM package), (SELECT count(*) FROM \
activity), (SELECT count(*) FROM \\"group\\"), (SELECT count(*) FROM jobs), (SELECT count(*) FROM resource_view)"; \
runuser -u ckan -- psql -At datastore -c '\\dt'; find /srv/dms/ckan/storage -type f; ls -d /run/dms-verify* || true"""


@pytest.fixture(scope="module")
def small(environment):
    with environment("small", LAB) as deployment:
        yield deployment


@pytest.fixture(scope="module")
def first_run(small):
    """The first apply and verify at full verbosity, with every command line that ran meanwhile."""
    for name in ("ckan/admin-password", "kerberos/admin-password", "keycloak/admin-password", "users/ana/password"):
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


@pytest.fixture(scope="module")
def sites(small, first_run):
    return Sites(small)


@pytest.fixture(scope="module")
def ana(sites):
    return sites.person("ana")


def test_plan_and_exec_work_before_apply_and_write_nothing(small):
    changes = small.json("plan", "--exit-code", expect=3)["changes"]
    assert {c["host"] for c in changes if (c["action"], c["resource"]) == ("create", "lab host")} == HOSTS
    assert small.dmsctl("exec", "--", "cat", stdin="through").stdout == "through"
    assert list(small.folder.iterdir()) == [small.file]
    assert traces_of("small") == []


def test_apply_builds_a_platform_that_passes_its_checks(first_run):
    report = json.loads(first_run[0].stdout)
    assert {change["host"] for change in report["changes"]} == {*HOSTS, "controller"}
    assert {check["name"].partition(":")[0] for check in report["checks"]} == {
        "atlas",
        "ckan",
        "collections",
        "hdfs",
        "hosts",
        "kerberos",
        "nifi",
        "sign_in",
        "transfers",
        "vault",
    }
    assert {check["outcome"] for check in report["checks"]} == {"passed"}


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
    assert small.ssh("ckan", CONTENTS) == "0|0|4|0|0\npublic|_table_stats|table|ckan"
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


def test_person_signs_in_from_the_landing_page_uploads_and_signs_out(sites, ana, tmp_path):
    (file := tmp_path / "fires.txt").write_text("Győr,3\n")
    with chromium() as page:
        page.goto(sites.keycloak)
        page.get_by_role("link", name="Data portal").click()
        page.get_by_role("link", name="Log in").click()
        page.click("#oauth2-login")
        page.fill("#username", "ana")
        page.fill("#password", PASSWORD)
        page.click("#kc-login")
        page.wait_for_url(f"{sites.ckan}/**")

        page.goto(f"{sites.ckan}/dataset/new")
        page.locator("#field-title").press_sequentially("Fires")
        page.select_option("#field-private", "True")
        page.click("button[name=save]")
        page.set_input_files("input[type=file]", file)
        page.click("button[value=go-metadata]")
        page.wait_for_url("**/dataset/fires")

        page.locator("form[action$=logout] button").first.click()
        page.wait_for_url("**/user/logged_out_redirect*")
        assert page.goto(f"{sites.ckan}/dataset/fires").url != f"{sites.ckan}/dataset/fires" or "404" in page.content()
        page.goto(f"{sites.ckan}/oauth2/login")
        assert page.locator("#password").is_visible()  # Keycloak has forgotten her too


def test_other_organization_is_refused_the_dataset_its_file_and_the_home(sites, ana):
    hers, his = ana.with_token(), sites.person("bence").with_token()
    dataset = sites.action(hers, "package_show", id="fires").json()["result"]
    assert (dataset["organization"]["title"], dataset["private"]) == ("Wildfire Pilot", True)
    file, home = dataset["resources"][0]["url"], f"{sites.gateway}/user/ana?op=LISTSTATUS"
    assert (hers.get(file).content.decode(), hers.get(home).status_code) == ("Győr,3\n", 200)

    assert sites.action(his, "package_show", id="fires").status_code == 403
    assert his.get(file).status_code in (403, 404)
    assert "Permission denied" in his.get(home).text


def test_ckanapi_publishes_for_the_whole_project(sites, ana, monkeypatch, tmp_path):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(sites.authority))
    monkeypatch.setenv("no_proxy", ".localhost")
    marta = ckanapi.RemoteCKAN(sites.ckan, f"Bearer {sites.token('marta', sites.person('marta').password)}")
    marta.action.package_create(name="plan", owner_org="consortium", private=True)
    (file := tmp_path / "plan.bin").write_bytes(b"x" * (3 << 20))
    with file.open("rb") as upload:
        marta.action.resource_create(package_id="plan", upload=upload)

    api_token = sites.action(ana.with_token(), "api_token_create", user="ana", name="mine").json()["result"]["token"]
    found = ckanapi.RemoteCKAN(sites.ckan, api_token).action.package_show(id="plan")
    assert found["resources"][0]["size"] == 3 << 20
    with pytest.raises(ckanapi.NotAuthorized):
        ckanapi.RemoteCKAN(sites.ckan).action.package_show(id="plan")


def test_same_password_gets_a_ticket_a_home_and_the_same_groups(small, ana):
    session = "kinit ana >/dev/null && echo mine | hdfs dfs -put - note && hdfs groups"
    groups = small.ssh("dn-1", session, stdin=PASSWORD).split()[2:]
    assert {group for group in groups if not group.startswith("dms-")} == {"consortium", "wildfires"}
    read = "curl -sSf --negotiate -u : 'https://hdfs-gateway.lab.test/webhdfs/v1/user/ana/note?op=OPEN'"
    assert ana.kerberos(read).stdout == "mine\n"


def test_collections_are_shared_as_listed_and_status_shows_them(small, sites):
    ana, bence = Files(sites, "ana"), Files(sites, "bence")
    assert [ana.write("/data/weather/wind"), bence.write("/data/weather/wind")] == [True, False]
    assert bence.write("/data/air-sensors/dust")
    assert [bence.read("/data/weather/wind"), ana.read("/data/air-sensors/dust")] == ["text", None]
    shown = small.json("status")["collections"]
    assert {row["name"]: (bool(row["snapshots"]), bool(row["checked"])) for row in shown} == {
        "weather": (True, True),
        "air-sensors": (False, True),
    }


def test_catalogue_shows_each_person_the_files_and_datasets_that_they_may_read(sites):
    ana, bence = Catalogue(sites, "ana"), Catalogue(sites, "bence")
    ana.finds("wind OR dust OR fires OR plan", "wind", "fires", "plan")
    bence.finds("wind OR dust OR fires OR plan", "wind", "dust", "plan")


def test_file_goes_to_the_cluster_and_back_and_only_its_user_sees_the_lineage(small, sites, tmp_path):
    hers = Researcher(sites, "ana", tmp_path).sign_in().join_cluster()
    out = hers.copy("hdfs:/data/weather/wind", "hpc:cluster-1/~/run")["id"]
    line = (
        "dms-transfer login ana --password-stdin >&2 && dms-transfer copy hpc:cluster-1/~/run ckan:fires --wait --json"
    )
    back = json.loads(small.dmsctl("exec", "--", "sh", "-c", line, stdin=PASSWORD).stdout)["id"]

    ana, bence = Catalogue(sites, "ana"), Catalogue(sites, "bence")
    ana.finds(f"{out} OR {back}", out, back)
    lineage = f"v2/lineage/{bence.search('wind')['wind']['guid']}"
    names = lambda who: {found["displayText"] for found in who.ok("GET", lineage, depth=5)["guidEntityMap"].values()}  # noqa: E731
    assert names(ana) == {"wind", out, "hpc:cluster-1/~/run", back, "fires"}
    assert names(bence) <= {"wind"}
    assert bence.search(f"{out} OR {back} OR cluster") == {}


def test_changed_password_holds_everywhere_and_a_second_apply_changes_nothing(small, sites, ana):
    in_keycloak, with_kpasswd = f" {PASSWORD} 李 ", f"{PASSWORD}!"
    with chromium() as page:
        page.goto(sites.keycloak)
        page.get_by_role("link", name="Your account").click()
        page.fill("#username", "ana")
        page.fill("#password", PASSWORD)
        page.click("#kc-login")
        page.wait_for_url("**/account/**")
        page.goto(f"{sites.keycloak}/realms/dms/account/account-security/signing-in")
        page.get_by_role("button", name="Update").click()
        for password in ("short", in_keycloak):
            page.fill("#password-new", password)
            page.fill("#password-confirm", password)
            page.locator("[type=submit]").first.click()
        page.wait_for_url("**/account/**")
    assert ana.passes(in_keycloak) == (True, True)

    ana.kerberos("kpasswd", password=in_keycloak, typed=f"{in_keycloak}\n{with_kpasswd}\n{with_kpasswd}\n")
    assert small.changes("apply") == set()
    assert [ana.passes(password) for password in (with_kpasswd, PASSWORD)] == [(True, True), (False, False)]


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
