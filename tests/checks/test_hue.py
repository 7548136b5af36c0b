import html
import json
import re
import uuid
from urllib.parse import urlsplit

import pytest

from dmsctl.web import Web

pytestmark = pytest.mark.service("hue")

CONTENT = "Budapest,Győr,Málaga\n" * 1000
AS_A_PAGE_DOES = ("-H", "X-Requested-With: XMLHttpRequest")


class Browser:
    """dms-verify's, on one of the hosts."""

    def __init__(self, platform):
        self.platform, self.client, web = (
            platform,
            platform.client_of("hue"),
            Web(platform.environment, platform.access),
        )
        self.host, self.cookies = platform.host(self.client), platform.put(self.client, "")
        self.url, self.options = web.url("hue"), ["-sSL", "--noproxy", "*", "-m", "60"]
        for site in ("hue", "keycloak"):  # curl would look for a lab's names on loopback
            self.options += ["--connect-to", f"{urlsplit(web.url(site)).hostname}::{platform.running(site).fqdn}:443"]

    def open(self, address, *options):
        words = [*self.options, "-b", self.cookies, "-c", self.cookies, *options]
        url = self.url + address if address.startswith("/") else address
        return self.host.check_output("curl" + " %s" * (len(words) + 1), *words, url)

    def post(self, path, *options):
        token = re.search(r"csrftoken\t(\w+)", self.host.file(self.cookies).content_string)[1]
        headers = self.platform.put(self.client, f"X-CSRFToken: {token}\nOrigin: {self.url}")
        return self.open(path, "-H", f"@{headers}", *AS_A_PAGE_DOES, *options)


@pytest.fixture(scope="module")
def browser(platform):
    browser = Browser(platform)
    form = html.unescape(re.search(r'<form[^>]*action="([^"]*)"', browser.open("/"))[1])
    password = platform.put_secret(browser.client, "kerberos/verify-password")
    browser.open(form, "-d", "username=dms-verify", "--data-urlencode", f"password@{password}")
    yield browser
    browser.open("/accounts/logout")


def test_uploads_and_downloads_as_the_person_who_signed_in(platform, browser):
    source = platform.put(browser.client, CONTENT, name := uuid.uuid4().hex)
    home = "/user/dms-verify"
    try:
        reply = browser.post(
            f"/filebrowser/upload/file?dest={home}", "-F", f"dest={home}", "-F", f"hdfs_file=@{source}"
        )
        assert json.loads(reply).get("result", {}).get("stats", {}).get("user") == "dms-verify", reply
        assert browser.open(f"/filebrowser/download={home}/{name}") == CONTENT.rstrip()
    finally:
        browser.post("/filebrowser/rmtree?skip_trash=true", "-d", f"path={home}/{name}")


def test_shows_no_other_home(browser):
    assert "Cannot access" in browser.open("/filebrowser/view=/user/admin?format=json", *AS_A_PAGE_DOES)
