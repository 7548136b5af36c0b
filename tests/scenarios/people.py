"""The platform as a researcher uses it: from this machine, at the addresses that `apply` prints."""

import html
import re
import shutil
import socket
from contextlib import contextmanager
from functools import cached_property
from unittest import mock

import requests
from playwright.sync_api import sync_playwright

QUIET = ("background-networking", "component-update", "quic", "sync")


def resolving_localhost():
    """Browsers and curl send *.localhost to loopback by themselves, and Python does not. outside.py is there too."""
    look_up = socket.getaddrinfo

    def with_loopback(name, *rest, **options):
        return look_up("127.0.0.1" if str(name).endswith((".localhost", ".outside.test")) else name, *rest, **options)

    return mock.patch("socket.getaddrinfo", with_loopback)


class Sites:
    def __init__(self, deployment):
        self.deployment = deployment
        urls = {row["name"]: row["url"] for row in deployment.json("status", expect=None)["services"]}
        self.ckan, self.keycloak, self.gateway, self.atlas, self.nifi = map(
            urls.get, ("ckan", "keycloak", "hdfs-gateway", "atlas", "nifi")
        )
        self.authority = deployment.folder.parent / f"{deployment.folder.name}.crt"
        self.authority.write_text(deployment.secret("ca/certificate"))

    def session(self, authorization=None):
        session = requests.Session()
        session.trust_env, session.verify = False, str(self.authority)
        session.headers["Authorization"] = authorization
        return session

    def ask_for_token(self, name, password, realm="dms", client="dms-cli", **form):
        form |= {"grant_type": "password", "client_id": client, "username": name, "password": password}
        return self.session().post(f"{self.keycloak}/realms/{realm}/protocol/openid-connect/token", form)

    def token(self, name, password, **options):
        return self.ask_for_token(name, password, **options).json()["access_token"]

    def person(self, name):
        return Person(self, name, self.deployment.secret(f"users/{name}/password"))

    @cached_property
    def _admin_password(self):
        return self.deployment.secret("keycloak/admin-password")

    def administer(self, method, path, body=None):
        """Do what an admin does in Keycloak's console."""
        token = self.token("admin", self._admin_password, realm="master", client="admin-cli")
        reply = self.session(f"Bearer {token}").request(method, f"{self.keycloak}/admin/realms{path}", json=body)
        assert reply.ok, reply.text
        return reply.json() if reply.text else None

    def action(self, session, name, /, **arguments):
        return session.post(f"{self.ckan}/api/3/action/{name}", json=arguments)

    def ask(self, session, name, /, **arguments):
        """With a browser's cookie, a POST would need a form's token."""
        return session.get(f"{self.ckan}/api/3/action/{name}", params=arguments)

    def whoami(self, session):
        return self.ask(session, "user_show").json().get("result", {}).get("name")

    def roles(self, session):
        listed = self.ask(session, "organization_list_for_user", permission="read").json()["result"]
        return {organization["name"]: organization["capacity"] for organization in listed}


def submit(session, page, within="", **fields):
    """Send the first form that has `within` in it."""
    form = next(form for form in re.findall(r"(?s)<form.*?</form>", page.text) if within in form)
    action = "".join(re.findall(r'^<form[^>]*action="([^"]*)"', form))
    hidden = dict(re.findall(r'name="(_csrf_token)" value="([^"]*)"', form))
    url = requests.compat.urljoin(page.url, html.unescape(action))
    return session.post(url, {**hidden, **fields}, headers={"Referer": page.url})


class Person:
    def __init__(self, sites, name, password):
        self.sites, self.name, self.password = sites, name, password

    def with_token(self):
        return self.sites.session(f"Bearer {self.sites.token(self.name, self.password)}")

    def sign_in(self, **query):
        """Return the browser's session, and the page that it ends on."""
        session = self.sites.session()
        form = session.get(f"{self.sites.ckan}/oauth2/login", params=query)
        return session, submit(session, form, username=self.name, password=self.password)

    def kerberos(self, line, *, typed="", password=None, expect=0):
        """Run a shell line with a ticket, on this machine."""
        script = f'IFS= read -r password; printf "%s\\n" "$password" | kinit "$0" >/dev/null && {line}'
        stdin = f"{password or self.password}\n{typed}"
        return self.sites.deployment.dmsctl("exec", "--", "sh", "-c", script, self.name, stdin=stdin, expect=expect)

    def passes(self, password):
        """Say whether Keycloak and the KDC take a password."""
        ticket = self.kerberos("true", password=password, expect=None).returncode == 0
        return self.sites.ask_for_token(self.name, password).ok, ticket


@contextmanager
def chromium():
    options = [
        *(f"--disable-{feature}" for feature in QUIET),
        "--host-resolver-rules=MAP *.localhost 127.0.0.1, MAP * ~NOTFOUND",
    ]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=[*options, "--no-proxy-server"]
        )
        page = browser.new_page(ignore_https_errors=True)  # every other client checks the certificates
        page.set_default_timeout(90_000)
        yield page
