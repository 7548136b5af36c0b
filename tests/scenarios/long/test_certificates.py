"""A public name with the operator's own certificate, and with one from a real ACME server."""

import json
import subprocess
from contextlib import contextmanager

import pytest
from tests.scenarios.deployment import eventually, run

pytestmark = pytest.mark.release

NAME, CONTROLLER = "data.lab.test", "10.213.0.1"


def self_signed(folder, name, subject):
    files = ("-keyout", folder / f"{name}.key", "-out", folder / f"{name}.crt")
    run(
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-subj",
        f"/CN={name}",
        "-addext",
        f"subjectAltName={subject}",
        *files,
    )


def opens(lab, name, *options):
    return lab.dmsctl("exec", "--", "curl", "-sSf", *options, f"https://{name}/about", expect=None).returncode == 0


def issuer(lab):
    return lab.dmsctl("exec", "--", "openssl", "s_client", "-connect", f"{NAME}:443").stdout.partition("issuer=")[2][
        :60
    ]


@pytest.fixture(scope="module")
def lab(lab):
    with lab.edited("ckan/hostname", NAME):
        yield lab
    lab.dmsctl("apply")
    lab.dmsctl("prune", "--yes")


def test_own_certificate_is_served_for_the_public_name_only(lab):
    self_signed(lab.folder, "ours", f"DNS:{NAME}")
    self_signed(lab.folder, "other", "DNS:other.test")
    with lab.edited("ckan/certificate", "other.crt"):
        assert f"is for other.test, not for {NAME}" in lab.refusal("plan", code=2)
    with lab.edited("ckan/certificate", "ours.crt"):
        lab.dmsctl("secret set", "ckan/tls-key", stdin=(lab.folder / "other.key").read_text())
        assert "not the private key of ours.crt" in lab.refusal("apply", code=2)
        lab.dmsctl("secret set", "ckan/tls-key", stdin=(lab.folder / "ours.key").read_text())
        lab.dmsctl("apply", "--limit", "ckan")
        assert opens(lab, NAME, "--cacert", lab.folder / "ours.crt")
        assert opens(lab, "ckan.lab.test")


@contextmanager
def pebble(lab):
    """It runs inside the lab's network, and finds the name in the environment's hosts file."""
    files = {"certificate": str(lab.folder / "pebble.crt"), "privateKey": str(lab.folder / "pebble.key")}
    settings = {"listenAddress": f"{CONTROLLER}:14000", "httpPort": 80, "tlsPort": 443, **files}
    (config := lab.folder.parent / "pebble.json").write_text(json.dumps({"pebble": settings}))
    quick = ("PEBBLE_VA_NOSLEEP=1", "PEBBLE_WFE_NONCEREJECT=0")
    with subprocess.Popen(lab.command("exec", "--", "env", *quick, "pebble", "-config", config)) as server:
        try:
            eventually(lambda: "newOrder" in lab.ssh("ckan", f"curl -k https://{CONTROLLER}:14000/dir", expect=None))
            yield
        finally:
            server.terminate()


def test_site_runs_until_acme_can_issue_and_then_serves_its_certificate(lab):
    self_signed(lab.folder, "pebble", f"IP:{CONTROLLER}")
    acme = {"email": "ops@example.org", "directory": f"https://{CONTROLLER}:14000/dir", "ca": "pebble.crt"}
    with lab.edited("ckan/acme", acme):
        lab.dmsctl("apply", "--limit", "ckan")
        assert "dmsctl CA" in issuer(lab)
        assert "ACME" in lab.unhealthy()["ckan", "dms-acme"]
        with pebble(lab):
            lab.dmsctl("apply", "--limit", "ckan", "--tags", "acme")
        assert "Pebble" in issuer(lab)
        assert lab.changes("apply", "--limit", "ckan") == set()
        assert lab.unhealthy() == {}
