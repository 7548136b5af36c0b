import json
import re
import socket
import ssl
import threading
import time
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path

import pytest
import yaml

from ansible_collections.dms.platform.plugins.module_utils import health, health_watch, probes, served_certificates
from dmsctl.backup.drill import document_for
from dmsctl.errors import BadInput
from dmsctl.model.problems import InvalidFile
from dmsctl.monitoring import alerting, watcher
from dmsctl.monitoring.checks import checks_of
from dmsctl.monitoring.targets import targets
from dmsctl.secrets import authority
from dmsctl.services import TABLE

REPOSITORY = Path(__file__).parents[2]
DAY = 86400
FILE = """\
domain: example.org
hosts:
  admin: {services: [kerberos, keycloak, monitoring]}
  nn: {services: [namenode, secondary-namenode]}
  dn: {services: [datanode], count: 2}
users:
  marta: {email: marta@example.org, admin: true}
  gone: {email: gone@example.org, admin: true, disabled: true}
  ana: {email: ana@example.org}
"""
RECEIVERS = """\
monitoring:
  retention: 1 week
  mail: {server: smtp.example.org, sender: dms@example.org, user: dms}
  webhooks:
    pager: {url: "https://example.org/t0ken?{{.x}}", token: true}
  heartbeat: {url: "https://example.org/t0ken"}
"""
SECRETS = {"monitoring/mail-password": "pass 🔑", "monitoring/webhooks/pager/token": "token"}


def receivers(environment):
    return json.loads(alerting.alertmanager_files(environment, SECRETS)[alerting.SETTINGS]["content"])["receivers"]


def test_every_host_is_a_target_but_only_with_monitoring(write):
    assert [entry["labels"]["host"] for entry in targets(write(FILE).topology)] == ["admin", "nn", "dn-1", "dn-2"]
    assert targets(write(FILE.replace(", monitoring", "")).topology) == []


def test_nothing_is_sent_unless_the_file_says_where(write):
    assert not any(entries for receiver in receivers(write(FILE)) for key, entries in receiver.items() if key != "name")


def test_mail_goes_to_the_admins_over_tls_and_the_heartbeat_goes_apart(write):
    admins, heartbeat = receivers(write(FILE + RECEIVERS))
    [mail], [pager], [alive] = admins["email_configs"], admins["webhook_configs"], heartbeat["webhook_configs"]
    assert (mail["to"], mail["require_tls"], mail["auth_password"]) == ("marta@example.org", True, "pass 🔑")
    assert pager["url"] == "https://example.org/t0ken?%7B%7B.x%7D%7D"
    assert pager["http_config"]["authorization"] == {"credentials": "token"}
    assert "authorization" not in alive["http_config"]


def test_missing_secret_is_named(write):
    with pytest.raises(BadInput, match=r"secret set -e \S+ monitoring/webhooks/pager/token"):
        alerting.alertmanager_files(write(FILE + RECEIVERS), {})


def test_drill_tells_nobody(write):
    drill = document_for(write(FILE + RECEIVERS))
    assert drill["monitoring"] == {"retention": "1 week"}
    assert receivers(write(yaml.safe_dump(drill))) == receivers(write(FILE))


def test_show_hides_what_may_be_a_token(write, run):
    shown = run("dmsctl", "show", "--json", "-e", write(FILE + RECEIVERS).folder)
    assert "t0ken" not in shown
    assert json.loads(shown)["monitoring"]["mail"]["to"] == ["marta@example.org"]


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        (", monitoring]", "]", 10, "no host runs monitoring"),
        ("{email: marta@example.org, admin", "{admin", 12, "nobody to write to"),
        ("email: marta@example.org", "email: marta", 7, "not an e-mail address"),
        ("sender: dms@", "sender: dms..x@", 12, "stray dot"),
        ("sender: dms@example.org, ", "", 12, "monitoring.mail.sender is missing"),
        ("user: dms", "to: [a@example.org, b]", 12, "not an e-mail address"),
        ("user: dms", "password: x", 12, "not a known key"),
        ("smtp.example.org", '"smtp.example.org:25"', 12, "Leave out user@ and :port"),
        ("token: true", "ca: nowhere.pem", 14, "monitoring.webhooks.pager.ca names nowhere.pem"),
        ('heartbeat: {url: "https', 'heartbeat: {url: "http', 15, "not an https:// URL"),
        ("retention: 1 week", "version: 2.53.0", 11, "oauth2-proxy 7"),
    ],
)
def test_mistake_is_named_once_at_its_line(write, old, new, line, words):
    with pytest.raises(InvalidFile) as invalid:
        write((FILE + RECEIVERS).replace(old, new)).topology  # noqa: B018
    [problem] = invalid.value.problems
    assert problem.line == line
    assert words in f"{problem.message} {problem.advice}"


def test_watcher_follows_from_its_seed_alone():
    assert watcher.certificate("one") == watcher.certificate("one") != watcher.certificate("two")
    assert authority.belong_together(watcher.key("one"), watcher.certificate("one"))


def test_checks_follow_the_table(write):
    topology = write(FILE + "hdfs: {settings: {dfs.namenode.checkpoint.period: 2h}}").topology
    admin, namenode = (checks_of(topology, topology.hosts[name], False) for name in ("admin", "nn"))
    assert {(found["name"].partition(".")[0], found["port"]) for found in admin["certificates"]} >= {
        *(("admin", port) for port in (443, 636, 9100)),
        *((site, 443) for site in ("keycloak", "monitoring")),
    }
    assert namenode["checkpoint_period"] == 7200
    alone = write(FILE.replace(", secondary-namenode", "")).topology
    assert checks_of(alone, alone.hosts["nn"], False)["checkpoint_period"] is None


@pytest.mark.parametrize(("made", "started", "warns"), [(-3600, -DAY, False), (-DAY, -DAY, True), (-DAY, -60, False)])
def test_checkpoint_is_old_only_if_there_was_time_to_make_one(made, started, warns):
    assert bool(health.of_checkpoint(made, started, 3600, now=0)["warning"]) == warns


@contextmanager
def serving(folder, monkeypatch, days_left):
    monkeypatch.setattr(authority, "HOST_LIFE", timedelta(days=days_left + 1))
    made, tls = authority.issue(authority.new_authority("x"), "a", ["a"]), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    (folder / "pem").write_text(made.key + made.certificate)
    tls.load_cert_chain(folder / "pem")
    with socket.create_server(("127.0.0.1", 0)) as server:

        def greet():
            with suppress(OSError), tls.wrap_socket(server.accept()[0], server_side=True) as line:
                line.recv(1)

        threading.Thread(target=greet, daemon=True).start()
        yield [{"name": "a", "port": server.getsockname()[1], "acme": False}]


@pytest.mark.parametrize(("days_left", "warning", "cause"), [(31, "", ""), (29, "ends on", ""), (-0.5, "", "ended on")])
def test_served_certificate_warns_30_days_ahead(tmp_path, monkeypatch, days_left, warning, cause):
    with serving(tmp_path, monkeypatch, days_left) as endpoints:
        [found] = health.of_certificates("127.0.0.1", endpoints)
    for words, text in ((warning, found.get("warning")), (cause, found["cause"])):
        assert words in text if words else text is None
    assert found["figures"]["certificate_end_timestamp_seconds"] == pytest.approx(time.time() + days_left * DAY, abs=60)


def test_acme_gets_its_chance_to_renew():
    validity = served_certificates.Validity(0, 90 * DAY)
    assert [served_certificates.is_due(validity, {"acme": True}, day * DAY) for day in (61, 68)] == [False, True]


def test_cause_stays_one_label():
    found = {"name": "a", "unit": "b", "kind": "down", "cause": 'x"} 1\ndms_healthy 1 \\', "figures": {"n": None}}
    assert health_watch.metrics([found], 5).splitlines() == [
        "dms_checked_timestamp_seconds{} 5",
        'dms_healthy{service="a",unit="b"} 0',
        r'dms_problem{service="a",unit="b",kind="down",cause="x\"} 1\ndms_healthy 1 \\"} 1',
    ]


@pytest.fixture
def states(monkeypatch):
    found = {"LoadState": "loaded", "ActiveState": "active", "SubState": "running"}
    monkeypatch.setattr(health.systemd, "states", lambda units: dict.fromkeys(units, found))
    return found


def checks_with(probe):
    nothing = {"volume": None, "ranger": None, "backs_up": False, "fqdn": "", "certificates": []}
    return {**nothing, "units": {"unit": {"part": "part", "probe": probe}}}


def test_costly_probe_rests_but_a_stop_is_seen_at_once(monkeypatch, states):
    asked, watch, settings = [], health_watch.Watch(), checks_with({"kind": "atlas", "costly": "yes"})
    monkeypatch.setitem(probes._PROBES, "atlas", lambda: asked.append(now))
    for now in (0, 30, 599, 600, 630, 660):
        states["ActiveState"] = "inactive" if now == 630 else "active"
        assert watch.look(settings, now)[0]["cause"] == ("It is inactive." if now == 630 else None)
    assert asked == [0, 600, 660]


def test_failing_transfers_are_told_from_a_service_that_is_down(tmp_path, states):
    (problems := tmp_path / "problems").mkdir()
    (problems / "nightly").write_text(json.dumps({"since": 0, "cause": "No route."}))
    settings = checks_with({**TABLE["transfers"].units["transfers"], "problems": str(problems)})
    found = health.of_services(settings["units"], settings)[0]
    assert (found["kind"], found["cause"]) == ("transfers", "nightly: No route.")
    states["ActiveState"] = "failed"
    assert health.of_services(settings["units"], settings)[0]["kind"] == "down"


def test_manual_names_every_alert():
    [group] = yaml.safe_load((REPOSITORY / "roles/monitoring/files/rules.yml").read_text())["groups"]
    listed = re.findall(r"(?m)^\| `([A-Z]\w+)` \|", (REPOSITORY / "docs/monitoring.md").read_text())
    assert listed == [rule["alert"] for rule in group["rules"] if "alert" in rule]
