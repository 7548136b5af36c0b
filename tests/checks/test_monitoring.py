import json
import time

import pytest

from dmsctl.services import EXPORTER_PORT, TABLE

pytestmark = pytest.mark.service("monitoring")


def ask(platform, port, path, *options):
    host = platform.running("monitoring")
    url = f"https://{host.fqdn}:{port}{path}"
    status, body = platform.curl(host.name, url, "--config", "/etc/monitoring/curl.conf", *options)
    assert status == 200, body
    return json.loads(body)


def wait_until_none(lacking, message):
    """Prometheus may have started a moment ago."""
    deadline = time.monotonic() + 120
    while found := lacking():
        assert time.monotonic() < deadline, f"{message} {', '.join(sorted(found))}."
        time.sleep(2)


def test_prometheus_has_fresh_health_of_every_unit_on_every_host(platform):
    hosts = platform.topology.hosts.values()
    wanted = {f"{unit} on {host.name}" for host in hosts for part in host.parts for unit in TABLE[part].units}
    query = "query=dms_healthy and on (host) node_time_seconds - dms_checked_timestamp_seconds < 300"

    def unseen():
        samples = ask(platform, 9090, "/api/v1/query", "--data-urlencode", query)["data"]["result"]
        return wanted - {"{unit} on {host}".format(**sample["metric"]) for sample in samples}

    wait_until_none(unseen, "Prometheus knows nothing of")


def test_alerts_reach_alertmanager(platform):
    def lacking():
        return {"Heartbeat"} - {alert["labels"]["alertname"] for alert in ask(platform, 9093, "/api/v2/alerts")}

    wait_until_none(lacking, "Alertmanager does not get")


def test_dashboard_sends_a_stranger_to_sign_in(platform, verifier):
    client, site = platform.client_of("monitoring"), platform.topology.sites["monitoring"].inner_name
    token = platform.put(client, f"Authorization: Bearer {verifier}")
    for path in ("/consoles/index.html", "/api/v1/query?query=up"):
        status, reply = platform.curl(client, f"https://{site}{path}", "--include", "-H", f"@{token}")
        assert status == 302, reply
        assert "/realms/dms/protocol/openid-connect/auth?" in reply


def test_another_hosts_certificate_does_not_open_an_exporter(platform):
    client, url = platform.client_of("monitoring"), f"https://{platform.running('monitoring').fqdn}:{EXPORTER_PORT}"
    login = "--cert /etc/dms/tls/host.crt --key /etc/dms/tls/host.key"
    done = platform.host(client).run(f"curl -sS --noproxy '*' -m 20 {login} %s/metrics", url)
    assert done.rc in (16, 35, 55, 56), done.stderr  # it connects, and TLS then fails
