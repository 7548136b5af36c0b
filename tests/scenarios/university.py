"""A second realm that stands for an institution's provider, and its people as they sign in to the platform."""

import html
import re

from tests.scenarios.people import submit

REALM, PASSWORD, CLIENT_SECRET = "university", "at the university", "a:secret+with/odd%signs"
ENTITLED = "urn:example:dms"

_SAML_NAMES = {
    "username": "urn:oid:1.3.6.1.4.1.5923.1.1.1.6",
    "email": "urn:oid:0.9.2342.19200300.100.1.3",
    "groups": "urn:oid:1.3.6.1.4.1.5923.1.1.1.7",
}


def _attribute_mapper(name, protocol, mapper, config):
    return {"name": name, "protocol": protocol, "protocolMapper": mapper, "config": {"user.attribute": name, **config}}


class University:
    def __init__(self, sites, url):
        self.sites, self.issuer = sites, f"{url}/realms/{REALM}"
        self.metadata = f"{self.issuer}/protocol/saml/descriptor"
        ours = f"{sites.keycloak}/realms/dms"
        claims = {"id.token.claim": "true", "userinfo.token.claim": "true"}
        oidc = {
            "clientId": "dms",
            "secret": CLIENT_SECRET,
            "protocolMappers": [
                _attribute_mapper(
                    "groups",
                    "openid-connect",
                    "oidc-usermodel-attribute-mapper",
                    {**claims, "claim.name": "groups", "multivalued": "true"},
                ),
                _attribute_mapper(
                    "login",
                    "openid-connect",
                    "oidc-usermodel-attribute-mapper",
                    {**claims, "claim.name": "account.login"},
                ),
            ],
        }
        saml = {
            "clientId": ours,
            "protocol": "saml",
            "attributes": {"saml.client.signature": "false"},
            "protocolMappers": [
                _attribute_mapper(name, "saml", "saml-user-attribute-mapper", {"attribute.name": oid})
                for name, oid in _SAML_NAMES.items()
            ],
        }
        realm = {"realm": REALM, "enabled": True, "attributes": {"frontendUrl": url}, "revokeRefreshToken": True}
        sites.administer("POST", "", {**realm, "duplicateEmailsAllowed": True, "loginWithEmailAllowed": False})
        for client in (oidc, saml):
            self._administer("POST", "/clients", {**client, "redirectUris": [f"{ours}/broker/institution/endpoint"]})
        attributes = [{"name": name, "permissions": {"edit": ["admin"]}} for name in ("username", "email", "firstName")]
        self._administer("PUT", "/users/profile", {"attributes": attributes, "unmanagedAttributePolicy": "ADMIN_EDIT"})

    def _administer(self, method, path, body=None):
        return self.sites.administer(method, f"/{REALM}{path}", body)

    def enrol(self, name, *groups, login=None, entitled=True, **fields):
        """`login` is what the provider calls them, which need not be unique."""
        attributes = {"groups": [*groups, *[ENTITLED] * entitled], "login": [login or name]}
        credentials = [{"type": "password", "value": PASSWORD}]
        user = {"username": name, "enabled": True, "attributes": attributes, "credentials": credentials, **fields}
        self._administer("POST", "/users", user)
        return Scholar(self, name)

    def amend(self, name, groups=None, **fields):
        [user] = self._administer("GET", f"/users?exact=true&username={name}")
        user["attributes"] |= {} if groups is None else {"groups": groups}
        self._administer("PUT", f"/users/{user['id']}", {**user, **fields})


class Scholar:
    def __init__(self, university, name):
        self.sites, self.name = university.sites, name

    def at_the_provider(self, session, page):
        """From Keycloak's form to the provider's."""
        link = re.search(r'href="([^"]*/broker/institution/login[^"]*)"', page.text)[1]
        return _posted_on(session, session.get(self.sites.keycloak + html.unescape(link)))

    def answer(self, session, form):
        return _posted_on(session, submit(session, form, username=self.name, password=PASSWORD))

    def visit(self, url):
        """Return the browser's session, and the page that it ends on."""
        session = self.sites.session()
        session.headers["Accept"] = "text/html"
        return session, self.answer(session, self.at_the_provider(session, session.get(url)))

    def sign_in(self):
        return self.visit(f"{self.sites.ckan}/oauth2/login")

    def approve(self, url):
        """Let a program in that has begun the device flow."""
        session, page = self.visit(url)
        return submit(session, page, accept="Yes", **_hidden_in(page))

    def with_token(self):
        endpoints, client = f"{self.sites.keycloak}/realms/dms/protocol/openid-connect", {"client_id": "dms-cli"}
        device = self.sites.session().post(f"{endpoints}/auth/device", client).json()
        self.approve(device["verification_uri_complete"])
        form = {"grant_type": "urn:ietf:params:oauth:grant-type:device_code", "device_code": device["device_code"]}
        token = self.sites.session().post(f"{endpoints}/token", {**client, **form}).json()["access_token"]
        return self.sites.session(f"Bearer {token}")


def _hidden_in(page):
    found = re.findall(r'(?i)<input type="hidden" name="(\w+)" value="([^"]*)"', page.text)
    return {name: html.unescape(value) for name, value in found}


def _posted_on(session, page):
    """SAML's messages travel in a form that a script sends."""
    if not (fields := _hidden_in(page)).keys() & {"SAMLRequest", "SAMLResponse"}:
        return page
    return session.post(html.unescape(re.search(r'(?i)action="([^"]*)"', page.text)[1]), fields)
