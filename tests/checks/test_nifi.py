import html
import json
import re
from urllib.parse import urlsplit

import pytest

from dmsctl.web import Web

pytestmark = pytest.mark.service("nifi")


@pytest.fixture(scope="module")
def web(platform):
    return Web(platform.environment, platform.access)


def test_answers_under_each_of_its_names_and_asks_for_a_sign_in(platform, web):
    client, site = platform.client_of("nifi"), platform.topology.sites["nifi"]
    for name in web.names(site):
        if name == site.hostname and (site.settings.certificate or site.settings.acme):
            continue  # a host need not trust that certificate's issuer
        route = ("--connect-to", f"{name}::{site.host.fqdn}:443")
        status, body = platform.curl(client, f"https://{name}/nifi-api/authentication/configuration", *route)
        assert status == 200, body
        assert json.loads(body)["authenticationConfiguration"]["externalLoginRequired"]
        assert platform.curl(client, f"https://{name}/nifi-api/flow/status", *route)[0] == 401


def test_signs_a_user_in_but_shows_them_no_flow(platform, web):
    client = platform.client_of("nifi")
    cookies = platform.put(client, "")
    browser = ["-b", cookies, "-c", cookies]
    for site in ("nifi", "keycloak"):  # curl would look for a lab's names on loopback
        browser += ["--connect-to", f"{urlsplit(web.url(site)).hostname}::{platform.running(site).fqdn}:443"]
    api = f"{web.url('nifi')}/nifi-api"
    _, page = platform.curl(client, f"{api}/oauth2/authorization/consumer", "-L", *browser)
    form = html.unescape(re.search(r'<form[^>]*action="([^"]*)"', page)[1])
    password = f"password@{platform.put_secret(client, 'kerberos/verify-password')}"
    platform.curl(client, form, "-L", *browser, "-d", "username=dms-verify", "--data-urlencode", password)
    assert platform.curl(client, f"{api}/flow/process-groups/root", *browser)[0] == 403


def test_flow_takes_requests_from_the_transfer_service_alone(platform):
    host = platform.host(platform.running("nifi").name)
    ask = "runuser -u %s -- curl -sf --noproxy '*' -m 60 http://127.0.0.1:8471/transfers/healthcheck"
    assert [host.run(ask, account).succeeded for account in ("transfers", "nobody")] == [True, False]
