"""NiFi, as its admins and everybody else meet it."""

import hashlib
import json
import re
import shlex
import uuid
from contextlib import contextmanager

import pytest
import yaml
from tests.scenarios.canvas import STANDARD, Canvas, nifi_url
from tests.scenarios.deployment import eventually
from tests.scenarios.nifi_release import BUILT
from tests.scenarios.people import Person, Sites, chromium

pytestmark = pytest.mark.release

ONLY_NIFI = ("--tags", "nifi", "--limit", "nifi")
# In the transfer service's place. It notes each call, and answers as the request's ticket lists: 0 is never.
STAND_IN = """
import hashlib, http.server, json, threading
seen = []
class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        call = [self.path, body, hashlib.sha256(self.headers["Authorization"].encode()).hexdigest()]
        answers = json.loads(body).get("ticket")
        status = (answers + [200, 200])[sum(body in c for c in seen)] if isinstance(answers, list) else 200
        seen.append(call)
        with open("/run/stand-in.calls", "a") as calls:
            print(json.dumps(call), file=calls)
        status or threading.Event().wait()
        self.send_response(status)
        self.end_headers()
        self.wfile.write(b"done")
http.server.ThreadingHTTPServer(("127.0.0.1", 8470), Handler).serve_forever()
"""


@pytest.fixture(scope="module")
def sites(transfers):
    return Sites(transfers)


@pytest.fixture(scope="module")
def url(transfers):
    return nifi_url(transfers)


@pytest.fixture(scope="module")
def marta(url, sites):
    return Canvas(url, sites.person("marta"))


@pytest.fixture
def own_group(marta):
    yield (group := marta.group("Marta's"))
    marta.remove(group)


class StandIn:
    def __init__(self, lab):
        self.lab = lab

    def request(self, *answers, source="hdfs:/data"):
        body = json.dumps({"id": uuid.uuid4().hex, "ticket": answers, "user": "ana", "source": source, "target": "x:"})
        self.lab.ssh("nifi", "curl -sSf --data-binary @- http://127.0.0.1:8471/transfers", stdin=body)
        return body

    def calls(self, body, count):
        """Wait for so many calls with this body, and return the path and the digest of the secret of each."""

        def made():
            calls = map(json.loads, self.lab.ssh("nifi", "cat /run/stand-in.calls").splitlines())
            found = [(path, secret) for path, sent, secret in calls if sent == body]
            return len(found) >= count and found

        return eventually(made)


@pytest.fixture
def stand_in(transfers):
    start = f"systemd-run --collect --unit stand-in python3 -c {shlex.quote(STAND_IN)}"
    wait = "timeout 120 sh -c 'until ss -Hl {} | grep -q .; do sleep 0.1; done'".format
    transfers.ssh("nifi", f"systemctl stop transfers && : > /run/stand-in.calls && {start} && {wait('-t sport 8470')}")
    yield StandIn(transfers)
    back = wait("-x src /run/transfers/http.sock")
    transfers.ssh("nifi", f"systemctl stop stand-in && systemctl start transfers && {back}")


@pytest.fixture(scope="module")
def secret(transfers):
    return hashlib.sha256(transfers.secret("transfers/nifi-secret").encode()).hexdigest()


def host_of(lab, service):
    hosts = yaml.safe_load(lab.file.read_text())["hosts"]
    return next(name for name, host in hosts.items() if service in host["services"])


@contextmanager
def silent_keycloak(lab):
    lab.ssh(host := host_of(lab, "keycloak"), "systemctl kill --signal STOP keycloak")
    try:
        yield
    finally:
        lab.ssh(host, "systemctl kill --signal CONT keycloak")


def test_admin_sees_the_flow_in_a_browser_and_signs_out(url, sites, tmp_path):
    with chromium() as page:
        page.goto(url)
        page.fill("#username", "marta")
        page.fill("#password", sites.person("marta").password)
        page.click("#kc-login")
        page.locator(".process-group-name", has_text="Transfers").dblclick(force=True)
        page.locator("g.processor", has_text="Record the lineage").wait_for()
        page.screenshot(path=tmp_path / "nifi.png")
        assert page.locator(".current-user").inner_text() == "marta"
        page.get_by_text("log out").click()
        page.wait_for_url(re.compile("logout-complete"))
        page.goto(url)
        page.locator("#password").wait_for()


def test_every_name_works_with_its_certificate_verified(transfers, url, marta):
    """NiFi by itself answers "Invalid SNI" to all names but its own."""
    assert marta("GET", "flow/current-user")["identity"] == "marta"
    domain = transfers.json("show")["domain"]
    line = f"curl -sSf -H @- https://nifi.{domain}/nifi-api/flow/current-user; echo; "
    line += f"curl -sS -o /dev/null -w '%{{redirect_url}}' https://nifi.{domain}/nifi/"
    header = f"Authorization: {marta.session.headers['Authorization']}"
    user, redirect = transfers.ssh("data", line, stdin=header).splitlines()
    assert (json.loads(user)["identity"], redirect) == ("marta", f"{url}/nifi/")


def test_ordinary_user_neither_sees_nor_edits_flows(url, sites):
    ana = Canvas(url, sites.person("ana"))
    group = {"revision": {"version": 0}, "component": {"name": "mine"}}
    assert ana.send("GET", "flow/process-groups/root").status_code == 403
    assert ana.send("POST", "process-groups/root/process-groups", group).status_code == 403
    assert ana.send("POST", "provenance", {"provenance": {"request": {"maxResults": 1}}}).status_code == 403


def test_admins_token_for_another_client_opens_nothing(url, sites):
    assert sites.person("marta").with_token().get(f"{url}/nifi-api/flow/status").status_code == 401


@pytest.fixture
def impostor(url, sites):
    """Signed in with an account that was made in Keycloak itself, under a name that the file has yet to give out."""
    login = {"type": "password", "value": uuid.uuid4().hex}
    sites.administer("POST", "/dms/users", {"username": "carla", "enabled": True, "credentials": [login]})
    [account] = sites.administer("GET", "/dms/users?exact=true&username=carla")
    yield Canvas(url, Person(sites, "carla", login["value"]))
    sites.administer("DELETE", f"/dms/users/{account['id']}")


def test_admins_come_and_go_with_the_file_and_a_name_is_not_enough(transfers, url, sites, impostor):
    bence = Canvas(url, sites.person("bence"))
    with transfers.edited("users/bence/admin", True):
        transfers.set("users/carla", {"email": "carla@example.org", "admin": True})
        assert ("nifi", "create", "NiFi user carla") in transfers.changes("apply", *ONLY_NIFI)
        assert impostor.send("GET", "flow/status").status_code == 403
        assert "Transfers" in bence.named("root", "processGroups")
        friend = {"revision": {"version": 0}, "component": {"identity": "ana"}}
        assert bence.send("POST", "tenants/users", friend).status_code == 403
    gone = {("nifi", "delete", f"NiFi user {name}") for name in ("bence", "carla")}
    assert transfers.changes("apply", *ONLY_NIFI) == gone
    assert bence.send("GET", "flow/status").status_code == 403


def test_admins_flow_has_hdfs_as_nifi_and_nothing_of_the_transfer_service(transfers, marta, own_group):
    namenode = f"{host_of(transfers, 'namenode')}.{transfers.json('show')['domain']}"
    ask = f"curl -s -o /dev/null -w %{{http_code}} --negotiate -u : https://{namenode}:9871/webhdfs/v1"
    attempts = {
        "own home": f"{ask}/user/nifi?op=LISTSTATUS",
        "other home": f"{ask}/user/ana?op=LISTSTATUS",
        "as another": f"{ask}/user/ana?op=LISTSTATUS\\&doas=ana",
        "files": "find /etc/transfers /srv/dms/transfers /etc/dms/tls/host.key -type f -readable | wc -l",
        "processes": "grep -ls transfers.service /proc/[0-9]*/cgroup | wc -l",
        "ports": "for port in 8471 8472; do curl -s -o /dev/null http://127.0.0.1:$port/ && echo $port; done",
    }
    script = "".join(f'echo "{name}=$({line})"\n' for name, line in attempts.items())
    text = marta.processor(own_group, f"{STANDARD}GenerateFlowFile", {"Custom Text": script}, every="1 day")
    settings = {"Command Path": "/bin/sh", "Output Destination Attribute": "said", "Max Attribute Length": "4096"}
    shell = marta.processor(own_group, f"{STANDARD}ExecuteStreamCommand", settings, ends=["original"])
    marta.connect(own_group, text, ["success"], shell)
    for processor in (text, shell):
        marta.set_state(processor, "RUNNING")
    said = eventually(lambda: marta.events({"ProcessorID": shell}))[-1]["attributes"]["said"]
    found = dict(re.findall("(.+)=(.*)", said))
    assert [found.pop(name) for name in ("own home", "other home", "as another")] == ["200", "403", "403"]
    assert found == {"files": "0", "processes": "0", "ports": ""}


@pytest.mark.skipif(not BUILT, reason="The lab's NiFi has no HDFS processors. Set DMSCTL_TEST_NIFI.")
def test_admins_flow_writes_to_hdfs(transfers, marta, own_group):
    folder = f"/user/nifi/{uuid.uuid4().hex}"
    text = marta.processor(own_group, f"{STANDARD}GenerateFlowFile", {"Custom Text": "Győr"}, every="1 day")
    settings = {"Directory": folder, "Kerberos User Service": marta.service("Kerberos for HDFS")}
    put = marta.processor(own_group, "org.apache.nifi.processors.hadoop.PutHDFS", settings, ends=["failure"])
    marta.connect(own_group, text, ["success"], put)
    written = marta.connect(own_group, put, ["success"])
    for processor in (text, put):
        marta.set_state(processor, "RUNNING")
    eventually(lambda: marta.queued(written))
    assert transfers.hdfs(f"hdfs dfs -cat '{folder}/*'", "data") == "Győr"


def test_no_processor_spins_while_idle(marta):
    steps = marta.named(marta.named("root", "processGroups")["Transfers"], "processors")
    runs = {name: marta("GET", f"processors/{key}")["status"]["aggregateSnapshot"] for name, key in steps.items()}
    assert [name for name, status in runs.items() if status["taskCount"] > 10_000] == []  # in five minutes


def test_request_is_retried_until_it_is_done_and_provenance_tells_the_story(marta, stand_in, secret):
    source = 'hdfs:/data/${hostname()} #{x} "Győr"'
    body = stand_in.request(503, 409, source=source)
    assert stand_in.calls(body, 4) == [*[("/attempts", secret)] * 3, ("/lineage", secret)]

    def story():
        events = marta.events({"transfer.id": json.loads(body)["id"]})
        return "DROP" in [event["eventType"] for event in events] and events

    events = eventually(story)
    sent = [event["transitUri"].rpartition("/")[2] for event in events if event["eventType"] == "SEND"]
    assert sent == ["attempts", "attempts", "attempts", "lineage"]
    last = events[-1]["attributes"]
    assert (last["transfer.user"], last["transfer.source"], last["transfer.outcome"]) == ("ana", source, "done")


def test_apply_undoes_edits_in_mid_call_and_leaves_admins_groups_alone(transfers, marta, own_group, stand_in, secret):
    group = marta.named("root", "processGroups")["Transfers"]
    steps, body = marta.named(group, "processors"), stand_in.request(0)
    stand_in.calls(body, 1)
    lineage, own = steps["Record the lineage"], marta.processor(own_group, f"{STANDARD}LogAttribute", {})
    marta.set_state(steps["Transfer"], "STOPPED")
    marta.set_state(lineage, "STOPPED")
    edit = {"properties": {"Authorization": "another"}, "sensitiveDynamicPropertyNames": ["Authorization"]}
    marta.edit("processors", lineage, config=edit)
    added = marta.processor(group, f"{STANDARD}LogAttribute", {})
    marta.set_state(steps["Describe the transfer"], "STOPPED")
    connections = marta("GET", f"process-groups/{group}/connections")["connections"]
    [first] = [connection["id"] for connection in connections if connection["sourceId"] == steps["Take a request"]]
    marta.edit("connections", first, destination={"id": added, "groupId": group, "type": "PROCESSOR"})
    waiting = stand_in.request()
    marta.connect(group, steps["Take a request"], ["success"], added)
    marta.edit("process-groups", group, name="Renamed")
    assert "is not running" in transfers.unhealthy()["nifi", "nifi"]

    assert ("nifi", "update", "NiFi processor Record the lineage") in transfers.apply_as_planned(*ONLY_NIFI)
    assert stand_in.calls(body, 3) == [("/attempts", secret), ("/attempts", secret), ("/lineage", secret)]
    assert stand_in.calls(waiting, 2) == [("/attempts", secret), ("/lineage", secret)]
    assert marta.named(marta.named("root", "processGroups")["Transfers"], "processors") == steps
    assert list(marta.named(own_group, "processors").values()) == [own]


def test_queue_and_stored_passwords_outlive_a_crash_and_all_but_the_volume(transfers, stand_in, secret):
    """The secret that arrives is the one stored in the flow, which only the first key can decrypt."""
    assert (
        "belongs to the platform"
        in transfers.dmsctl("secret set", "nifi/sensitive-key", stdin="x" * 40, expect=2).stderr
    )
    stand_in.calls(body := stand_in.request(0), 1)
    transfers.ssh("nifi", "systemctl kill --signal KILL nifi; systemctl stop nifi; rm -r /etc/nifi")
    with silent_keycloak(transfers):
        applied = transfers.dmsctl("apply", "--json", "-vvvv", *ONLY_NIFI)
    assert [change for change in json.loads(applied.stdout)["changes"] if "NiFi" in change["resource"]] == []
    assert stand_in.calls(body, 3) == [("/attempts", secret), ("/attempts", secret), ("/lineage", secret)]
    log = applied.stderr + transfers.ssh("nifi", "journalctl --unit nifi; ps -eww -o args")
    names = ("nifi/sensitive-key", "nifi/client-secret", "transfers/nifi-secret")
    assert [name for name in names if transfers.secret(name) in log] == []
