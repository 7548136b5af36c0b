"""Monitoring as an admin meets it: the dashboard, and alerts at real receivers."""

import html
import json
import re
from datetime import timedelta
from pathlib import Path
from unittest import mock

import pytest
from tests.scenarios.deployment import REPOSITORY, eventually
from tests.scenarios.people import Sites, chromium, submit

from dmsctl.secrets import authority

LAST_BACKUP = "/srv/dms/backup/last.json"
ODD_ADDRESS = "{{.Status}}+ops@example.org"
MAIL_PASSWORD = 'Győző "{{ x }}" \\ 🔑'
ODD_FAILURE = '<b>{{ .Status }}</b> "Győző" \\n'
FILE = f"""
domain: watched.test
hosts:
  admin: {{services: [kerberos, keycloak, monitoring], volume: 2 GB, public: true}}
  data: {{services: [namenode, secondary-namenode, datanode], volume: 2 GB}}
hdfs:
  settings: {{dfs.namenode.checkpoint.period: 20s}}
users:
  marta: {{email: marta@example.org, admin: true}}
  olga: {{email: "{ODD_ADDRESS}", admin: true}}
  noam: {{admin: true}}
  ana: {{email: ana@example.org}}
monitoring:
  mail: {{server: admin.watched.test, sender: dms@example.org, user: dms}}
  webhooks:
    pager: {{url: "https://admin.watched.test:8999/pager?key=k", token: true}}
  heartbeat: {{url: "https://admin.watched.test:8999/alive"}}
"""


class Watched:
    def __init__(self, lab):
        self.lab, self.sites = lab, Sites(lab)
        self.url = next(
            row["url"] for row in lab.json("status", expect=None)["services"] if row["name"] == "monitoring"
        )

    def sign_in(self, name, path="/"):
        session, password = self.sites.session(), self.lab.secret(f"users/{name}/password")
        return session, submit(session, session.get(self.url + path), username=name, password=password)

    def received(self, file):
        return [json.loads(line) for line in self.lab.ssh("admin", f"cat /root/{file}").splitlines()]

    def alerts(self, status, name, **labels):
        calls = (json.loads(call["body"]) for call in self.received("calls") if call["path"] == "/pager?key=k")
        wanted = {"alertname": name, **labels}.items()
        alerts = (alert for call in calls for alert in call["alerts"])
        return [alert for alert in alerts if alert["status"] == status and wanted <= alert["labels"].items()]

    def cause(self, name, **labels):
        return eventually(lambda: self.alerts("firing", name, **labels), 600)[-1]["annotations"]["cause"]

    def mails(self, words):
        return [mail for mail in self.received("mails") if words in mail["text"]]

    def query(self, expression):
        curl = "curl -sSf --config /etc/monitoring/curl.conf --data-urlencode query@-"
        reply = self.lab.ssh("admin", f"{curl} https://admin.watched.test:9090/api/v1/query", stdin=expression)
        return [sample["metric"] for sample in json.loads(reply)["data"]["result"]]


def start_receivers(lab):
    lab.ssh("admin", "apt-get install -qy --no-install-recommends python3-aiosmtpd")
    lab.ssh("admin", "echo 200 >/root/status; touch /root/calls /root/mails; cat >/root/password", stdin=MAIL_PASSWORD)
    here = Path(__file__).parent
    for program in (here.parent / "mail_receiver.py", here.parent / "long/webhook_receiver.py"):
        start = f"systemd-run --unit={program.stem} python3 /root/{program.name}"
        lab.ssh("admin", f"cat >/root/{program.name} && {start}", stdin=program.read_text())


@pytest.fixture(scope="module")
def watched(environment):
    with environment("watched", FILE) as lab:
        lab.set("backup/repository", str(lab.folder.parent / "backups"))
        lab.dmsctl("secret set", "monitoring/mail-password", stdin=MAIL_PASSWORD)
        lab.dmsctl("secret set", "monitoring/webhooks/pager/token", stdin="the-pagers-token")
        lab.dmsctl("apply")
        start_receivers(lab)
        yield Watched(lab)


def test_it_verifies_and_a_second_apply_changes_nothing(watched):
    checks = watched.lab.json("verify")["checks"]
    assert sum(check["name"].startswith("monitoring:") for check in checks) == 4
    assert watched.lab.changes("apply") == set()
    eventually(lambda: not watched.query("dms_problem"))


def test_rules_pass_their_tests_in_the_hosts_own_promtool(watched):
    cases = (REPOSITORY / "tests/scenarios/release/alert_cases.yml").read_text()
    assert "SUCCESS" in watched.lab.ssh("admin", "cat >/root/cases && promtool test rules /root/cases", stdin=cases)


def test_admin_sees_the_dashboard_and_a_graph_and_signs_out(watched):
    with chromium() as page:
        page.goto(watched.url)
        page.fill("#username", "marta")
        page.fill("#password", watched.lab.secret("users/marta/password"))
        page.click("#kc-login")
        card = page.locator("section", has=page.get_by_role("heading", name="data"))
        assert "✓ hdfs-datanode" in card.inner_text()
        card.get_by_role("link", name="Memory").click()
        page.wait_for_url(re.compile("range_input=1d"))
        page.goto(page.url.replace("range_input=1d", "range_input=5m"))  # a day's steps are longer than this lab's life
        page.wait_for_selector(".rickshaw_graph svg path", state="attached")
        page.goto(watched.url)
        page.get_by_role("link", name="Sign out").click()
        page.wait_for_selector("#username")


def test_only_admins_get_in(watched):
    session, page = watched.sign_in("ana")
    assert (page.status_code, "for the platform's admins" in page.text) == (403, True)
    assert session.get(f"{watched.url}/api/v1/query?query=up", allow_redirects=False).status_code == 302
    session, page = watched.sign_in("noam", "/api/v1/query?query=up")
    assert page.json()["data"]["result"]
    assert not session.post(f"{watched.url}/-/quit").ok
    assert not session.post(f"{watched.url}/api/v1/admin/tsdb/delete_series?match[]=up").ok


def test_dashboard_closes_for_one_who_is_no_admin_any_more(watched):
    session, page = watched.sign_in("noam")
    assert "Checks that pass" in page.text
    with watched.lab.edited("users/noam/admin", False):
        watched.lab.dmsctl("apply", "--limit", "admin")
        eventually(lambda: "Checks that pass" not in session.get(page.url).text, 90)
    watched.lab.dmsctl("apply", "--limit", "admin")


def test_other_accounts_on_the_host_read_nothing(watched):
    as_nobody = "setpriv --reuid=nobody --regid=nogroup --clear-groups"
    for port in (9090, 9093, 9100):
        curl = f"curl -sS --connect-to ::127.0.0.1: https://admin.watched.test:{port}/metrics"
        assert re.fullmatch("35|55|56", watched.lab.ssh("admin", f"{as_nobody} {curl}; echo $?"))
    places = "/run/dms-health /srv/dms/monitoring /etc/monitoring* /etc/nginx/watcher.key"
    readable = watched.lab.ssh("admin", f"{as_nobody} find {places} -type f -readable", expect=None).split()
    assert "/etc/monitoring/rules.yml" in readable
    assert not [path for path in readable if re.search(r"^/(run|srv)|\.key$|\.toml$|alertmanager\.json$", path)]


def test_stopped_service_raises_its_alert_and_status_names_the_cause(watched):
    lab, unit = watched.lab, "hdfs-secondary-namenode"
    lab.ssh("data", f"systemctl stop {unit}")
    assert lab.unhealthy() == {("data", unit): "It is inactive."}
    assert watched.cause("ServiceDown", host="data", unit=unit) == "It is inactive."
    mails = eventually(lambda: (found := watched.mails(f"{unit} is down on data.\r\n  It is inactive."))[1:] and found)
    assert sorted(mail["to"] for mail in mails) == [["marta@example.org"], [ODD_ADDRESS]]
    assert mails[0]["subject"] == "[watched.test] ServiceDown on data"
    assert "It is inactive." in watched.sign_in("marta")[1].text
    assert "The last checkpoint is from" in watched.cause("OldCheckpoint", host="data")
    assert "data: last checkpoint: The last checkpoint is from" in lab.dmsctl("status", expect=1).stdout

    lab.dmsctl("apply", "--limit", "data")
    eventually(lambda: watched.alerts("resolved", "ServiceDown", unit=unit), 300)
    eventually(lambda: watched.alerts("resolved", "OldCheckpoint"), 300)
    assert eventually(lambda: watched.mails(f"No longer so: {unit} is down"))[0]["subject"].count("Resolved") == 1
    tokens = {call["path"]: call["headers"].get("Authorization") for call in watched.received("calls")}
    assert tokens == {"/pager?key=k": "Bearer the-pagers-token", "/alive": None}


def test_served_certificate_lost_block_full_volume_and_bad_backups_raise_their_alerts(watched):
    lab = watched.lab
    lab.ssh("admin", "fallocate -l $(($(df -B1 --output=avail /srv/dms | tail -1) - 120000000)) /srv/dms/filler")
    lab.ssh("admin", f"cat >{LAST_BACKUP}", stdin=json.dumps({"succeeded": 1000000000}))
    lab.ssh("data", f"cat >{LAST_BACKUP}", stdin=json.dumps({"failure": ODD_FAILURE}))
    issuer = authority.Identity(lab.secret("ca/key"), lab.secret("ca/certificate"))
    with mock.patch.object(authority, "HOST_LIFE", timedelta(days=29)):
        short = authority.issue(issuer, "dashboard", ["monitoring.watched.test"])
    (lab.folder / "short.crt").write_text(short.certificate)
    lab.dmsctl("secret set", "monitoring/tls-key", stdin=short.key)
    lab.hdfs("echo lost | hdfs dfs -put - /tmp/lost", host="data")
    lab.ssh("data", "find /srv/dms/datanode -name 'blk_*' -delete && systemctl restart hdfs-datanode")
    with lab.edited("monitoring/certificate", "short.crt"), lab.edited("monitoring/mail/port", 465):
        lab.dmsctl("apply", "--limit", "admin")
        # The file is a lasting one again, and nginx goes on serving what it has.
        lab.ssh("admin", "cp /etc/dms/tls/host.crt /etc/dms/tls/monitoring.crt && systemctl restart dms-health")
        warnings = {row["name"]: row for row in lab.json("status", expect=None)["services"] if row["warning"]}
        assert warnings["certificate"]["healthy"]
        assert "The certificate at monitoring.watched.test:443 ends on" in warnings["certificate"]["warning"]
        assert re.fullmatch(r"The volume is 9\d% full.", warnings["volume"]["warning"])
        assert watched.cause("CertificateExpiring", host="admin") == warnings["certificate"]["warning"]
        assert watched.cause("MissingBlocks", host="data") == "1 blocks are missing."
        assert watched.cause("DiskFilling", host="admin", mountpoint="/srv/dms").endswith("% is free.")
        assert eventually(lambda: watched.mails("/srv/dms on admin is filling up."))
        assert "stale: it is from 2001-09-09" in watched.cause("StaleBackup", host="admin")
        assert watched.cause("StaleBackup", host="data") == f"The last backup failed. {ODD_FAILURE}"
        assert ODD_FAILURE in html.unescape(page := watched.sign_in("marta")[1].text)
        assert ODD_FAILURE not in page
        assert eventually(lambda: watched.mails(ODD_FAILURE))
        assert eventually(lambda: [mail for mail in watched.received("mails") if mail["port"] == 465])
    lab.ssh("admin", f"rm /srv/dms/filler {LAST_BACKUP}")
    lab.ssh("data", f"rm {LAST_BACKUP}")
    lab.hdfs("hdfs dfs -rm -skipTrash /tmp/lost", host="data")
    lab.dmsctl("apply")


def test_new_datanode_is_watched_with_no_restart_and_forgotten_when_pruned(watched):
    lab = watched.lab
    with lab.edited("hosts/more", {"services": ["datanode"], "volume": "2 GB"}), lab.edited("hdfs/replication", 1):
        assert [change for change in lab.changes("apply") if change[1] == "restart"] == []
        eventually(lambda: watched.query('dms_healthy{host="more",unit="hdfs-datanode"} == 1'))
    lab.dmsctl("prune", "--yes")
    eventually(lambda: not watched.query('up{host="more"}'))
    eventually(lambda: not watched.query('dms_problem{service="namenode"}'))


def test_prune_takes_it_all_away(watched):
    lab = watched.lab
    lab.set("monitoring", None)
    lab.set("hosts/admin/services", ["kerberos", "keycloak"])
    lab.dmsctl("apply")
    lab.dmsctl("prune", "--yes")
    for host in ("admin", "data"):
        assert lab.ssh(host, "ss -Hltn '( sport = 9090 or sport = 9093 or sport = 9100 )'") == ""
        assert lab.ssh(host, "ls -d /etc/monitoring* /srv/dms/monitoring /run/dms-health", expect=None) == ""
    assert lab.unhealthy() == {}
