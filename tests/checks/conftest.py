"""The checks that `dmsctl verify` runs. They act on the platform's own hosts, as a user would."""

import base64
import json
import os
import shlex
import subprocess
import tempfile
import time
import uuid
from pathlib import Path

import pytest
import testinfra

from dmsctl.access import access_to, control_path
from dmsctl.environment import find_environment
from dmsctl.secrets.store import SecretStore

ENVIRONMENT = find_environment(os.environ.get("DMSCTL_ENV"))


def pytest_configure(config):
    config.addinivalue_line("markers", "service(name): runs only where the environment has this service")


def pytest_generate_tests(metafunc):
    if "each_host" in metafunc.fixturenames:
        metafunc.parametrize("each_host", ENVIRONMENT.topology.hosts)


def pytest_collection_modifyitems(items):
    services = {part for host in ENVIRONMENT.topology.hosts.values() for part in host.parts}
    items[:] = [item for item in items if all(mark.args[0] in services for mark in item.iter_markers("service"))]


class Platform:
    def __init__(self, folder):
        self.environment, self.topology = ENVIRONMENT, ENVIRONMENT.topology
        self.access = access_to(ENVIRONMENT)
        self._secrets = SecretStore(ENVIRONMENT).read()
        self._ssh_config = folder / "ssh_config"
        self._ssh_config.write_text(self.access.ssh_config(control_path(ENVIRONMENT)))
        Path(control_path(ENVIRONMENT)).expanduser().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._workspaces = {}

    def host(self, name):
        """Return a testinfra host that runs commands as root."""
        options = {"ssh_config": str(self._ssh_config), "sudo": self.access.user != "root", "controlpersist": 10}
        return testinfra.get_host(f"ssh://{name}", **options)

    def running(self, service):
        return self.topology.running(service)[0]

    def client_of(self, service):
        """Return another host than the service's where there is one, so that the network is checked too."""
        return min(self.topology.hosts.values(), key=lambda host: service in host.parts).name

    def workspace(self, host):
        if host not in self._workspaces:
            self._workspaces[host] = self.host(host).check_output("mktemp -d /run/dms-verify.XXXXXX")
        return self._workspaces[host]

    def put(self, host, content, name=None):
        """Make a private file on a host. testinfra has only the command line, which others can read."""
        path = f"{self.workspace(host)}/{name or uuid.uuid4().hex}"
        command = self.access.root_command(host, f"cat > {shlex.quote(path)}", "-S", control_path(ENVIRONMENT))
        subprocess.run(command, input=content.encode(), check=True)
        return path

    def put_secret(self, host, name, prefix=""):
        return self.put(host, prefix + self._secrets[name])

    def basic_login(self, user, secret):
        return base64.b64encode(f"{user}:{self._secrets[secret]}".encode()).decode()

    def curl(self, host, url, *options, tickets=""):
        """Return the status and the body."""
        words = [*options, "-w", "\n%{http_code}", url]
        done = self.host(host).run("KRB5CCNAME=%s curl -sS --noproxy '*' -m 120" + " %s" * len(words), tickets, *words)
        assert done.succeeded, done.stderr
        body, _, status = done.stdout.rpartition("\n")
        return int(status), body

    def namenode_states(self, host, tickets):
        """Return the state of each NameNode that answers."""
        states = {}
        for url in self.topology.namenode_urls:
            curl = "KRB5CCNAME=%s curl -sS --noproxy '*' --connect-timeout 3 --negotiate -u : %s"
            probe = self.host(host).run(curl, tickets, f"{url}/webhdfs/v1/?op=GETFILESTATUS")
            if probe.succeeded:
                states[url] = "standby" if "StandbyException" in probe.stdout else "active"
        return states

    def webhdfs(self, host, tickets):
        urls = self.topology.namenode_urls
        if len(urls) > 1:
            urls = [url for url, state in self.namenode_states(host, tickets).items() if state == "active"]
        assert urls, "No NameNode is active."
        return f"{urls[0]}/webhdfs/v1"

    def clean_up(self):
        for host, path in self._workspaces.items():
            self.host(host).check_output("rm -r %s", path)


@pytest.fixture(scope="session")
def platform():
    with tempfile.TemporaryDirectory() as folder:
        platform = Platform(Path(folder))
        yield platform
        platform.clean_up()


@pytest.fixture(scope="session")
def verifier(platform):
    """An access token of dms-verify, who has an account and no rights."""
    client, site = platform.client_of("keycloak"), platform.topology.sites["keycloak"].inner_name

    def ask(endpoint, *fields):
        form = [word for field in ("client_id=dms-cli", *fields) for word in ("--data-urlencode", field)]
        status, reply = platform.curl(client, f"https://{site}/realms/dms/protocol/openid-connect/{endpoint}", *form)
        assert status < 300, reply
        return reply

    password = platform.put_secret(client, "kerberos/verify-password")
    tokens = json.loads(ask("token", "grant_type=password", "username=dms-verify", f"password@{password}"))
    yield tokens["access_token"]
    ask("logout", "refresh_token@" + platform.put(client, tokens["refresh_token"]))


class Atlas:
    def __init__(self, platform):
        self.platform, self.client = platform, platform.client_of("atlas")
        self._logins = {
            user: platform.put(self.client, f"Authorization: Basic {platform.basic_login(user, secret)}")
            for user, secret in (("admin", "atlas/admin-password"), ("dms-verify", "kerberos/verify-password"))
        }

    def ask(self, user, path):
        url = f"https://{self.platform.topology.sites['atlas'].inner_name}/api/atlas/{path}"
        return self.platform.curl(self.client, url, "-H", f"@{self._logins[user]}")

    def names(self, user, search):
        status, body = self.ask(user, f"v2/search/basic?limit=10000&{search}")
        assert status == 200, body
        return {entity["attributes"]["name"] for entity in json.loads(body).get("entities", [])}

    def wait_for(self, search, names):
        deadline = time.monotonic() + 90
        while missing := names - self.names("admin", search):
            assert time.monotonic() < deadline, f"Atlas does not find {', '.join(sorted(missing))}."
            time.sleep(0.5)


@pytest.fixture(scope="session")
def atlas(platform):
    return Atlas(platform)
