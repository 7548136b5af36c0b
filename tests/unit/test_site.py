import json

import pytest

from dmsctl import site_network
from dmsctl.backup.drill import document_for
from dmsctl.flows import flows
from dmsctl.monitoring.alerting import SETTINGS, alertmanager_files

FILE = """
provider: static
domain: dms.example.org
static: {ssh_from: 192.0.2.0/24}
hosts:
  main: {services: [ckan, kerberos, keycloak, monitoring], address: 10.0.0.1, public: true}
users: {marta: {email: marta@example.org, admin: true}}
monitoring:
  webhooks: {near: {url: "https://pager.example.org/x"}, far: {url: "https://pager.example.net/secret"}}
backup:
  repository: sftp://dms@vault.example.org:2222/srv
  host_key: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA
site:
  proxy: Proxy.example.org:3128/
  no_proxy: .example.org, *.example.com
  smtp: {server: mail.example.org, sender: dms@example.org, user: dms}
  jump_host: {host: gate.example.org}
"""


def test_proxy_and_exceptions_are_taken_as_a_shell_has_them(write):
    topology = write(FILE).topology
    assert topology.platform.site.proxy == "http://proxy.example.org:3128"
    proxied = [
        name for name in ("a.example.com", "example.org", "notexample.org") if site_network.is_proxied(topology, name)
    ]
    assert proxied == ["notexample.org"]


@pytest.mark.parametrize(
    ("right", "wrong", "words"),
    [
        ("Proxy.example.org:3128/", "http://ana:hush@proxy:3128", "has a login"),
        (":3128/", "", "with the port"),
        (":3128/", ":70000", "with the port"),
        ("*.example.com", "10.0.0.0/8", "no networks"),
        ("  smtp:", "  apt_mirror: 'http://a/b\"; c'\n  smtp:", "not a mirror's address"),
        ("  smtp:", "  ca: missing.pem\n  smtp:", "cannot be used"),
        ("  smtp:", "  resolvers: [dns.example.org]\n  smtp:", "not an IPv4 address"),
    ],
)
def test_mistake_is_named(only_problem, right, wrong, words):
    message = only_problem(FILE.replace(right, wrong))
    assert words in message and "hush" not in message


def test_alerts_take_the_sites_way(write):
    files = alertmanager_files(write(FILE), {"site/smtp-password": "for the site"})
    [admins, _] = json.loads(files[SETTINGS]["content"])["receivers"]
    assert [(mail["smarthost"], mail["auth_password"]) for mail in admins["email_configs"]] == [
        ("mail.example.org:587", "for the site")
    ]
    assert [hook["http_config"].get("proxy_url") for hook in admins["webhook_configs"]] == [
        None,
        "http://proxy.example.org:3128",
    ]


def test_flows(write):
    found = {(f.direction, f.source, f.destination, f.port, f.through_proxy) for f in flows(write(FILE).topology)}
    assert found >= {
        ("inbound", "0.0.0.0/0", "main", 443, False),
        ("inbound", "192.0.2.0/24", "main", 88, False),
        ("outbound", "all hosts", "proxy.example.org", 3128, False),
        ("outbound", "controller", "gate.example.org", 22, False),
        ("outbound", "main", "vault.example.org", 2222, False),
        ("outbound", "main", "mail.example.org", 587, False),
        ("outbound", "main", "pager.example.net", 443, True),
        ("outbound", "main", "pager.example.org", 443, False),
    }
    assert ("inbound", "0.0.0.0/0", "main", 88, False) not in found


def test_drill_sends_no_mail(write):
    assert document_for(write(FILE))["site"].keys() == {"proxy", "no_proxy"}
