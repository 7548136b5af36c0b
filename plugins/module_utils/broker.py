"""The institution's provider in the realm."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .comparing import covers
from .process import Refusal

ALIAS = "institution"

_PATH = f"/identity-provider/instances/{ALIAS}"
_FLOW = "dms refuse"
"""For a sign-in that no account is linked to. Keycloak's own would offer to take one over."""
_MAPPER = "dms-admit"
_TAKEN_OVER = {
    "oidc": ("issuer", "authorizationUrl", "tokenUrl", "userInfoUrl", "jwksUrl"),
    "saml": (
        "idpEntityId",
        "singleSignOnServiceUrl",
        "signingCertificate",
        "postBindingAuthnRequest",
        "wantAuthnRequestsSigned",
    ),
}

Representation = dict[str, Any]


def discovery_url(issuer: str) -> str:
    return f"{issuer.rstrip('/')}/.well-known/openid-configuration"


class Broker:
    def __init__(self, ask: Callable[..., Any], change: Callable[[str, str], bool]) -> None:
        self._ask, self._change = ask, change
        listed = ask("GET", "/identity-provider/instances")
        self._found: Representation | None = next((entry for entry in listed if entry["alias"] == ALIAS), None)

    def withdraw(self) -> None:
        if self._found and "dms.url" in self._found["config"] and self._change("identity provider", "delete"):
            self._ask("DELETE", _PATH)

    def converge(self, provider: dict[str, Any], fingerprint: str) -> str | None:
        """Return why the provider was not asked, if what it said before will do."""
        try:
            described, silence = self._described(provider), None
        except Refusal as refusal:
            if not (self._found and self._found["config"].get("dms.url") == provider["url"]):
                raise
            described, silence = {}, str(refusal)
        wanted = _representation(provider, described, fingerprint)
        if self._found and self._found["providerId"] != provider["protocol"]:
            self.withdraw()
            self._found = None
        mapper = {
            "name": _MAPPER,
            "identityProviderAlias": ALIAS,
            "identityProviderMapper": _MAPPER,
            "config": provider["mapper"],
        }
        mappers = self._ask("GET", f"{_PATH}/mappers") if self._found else []
        is_current = covers(self._found, wanted) and covers(mappers, [mapper]) and self._refuses()
        if not is_current and self._change("identity provider", "update" if self._found else "create"):
            self._make_flow()
            secret = {"clientSecret": provider["client_secret"]} if provider["protocol"] == "oidc" else {}
            whole = {**wanted, "config": {**(self._found or {}).get("config", {}), **wanted["config"], **secret}}
            if not self._found:
                self._ask("POST", "/identity-provider/instances", whole)
            else:
                self._ask("PUT", _PATH, {**self._found, **whole})
            if not covers(mappers, [mapper]):
                for other in mappers:
                    self._ask("DELETE", f"{_PATH}/mappers/{other['id']}")
                self._ask("POST", f"{_PATH}/mappers", mapper)
        return silence

    def _described(self, provider: dict[str, Any]) -> dict[str, str]:
        """Keycloak asks, so its proxy and its authorities are put to the test."""
        protocol, url = provider["protocol"], provider["url"]
        source = discovery_url(url) if protocol == "oidc" else url
        try:
            found = self._ask("POST", "/identity-provider/import-config", {"providerId": protocol, "fromUrl": source})
        except Refusal:
            advice = "Check the address, site.proxy and site.ca. `dmsctl logs keycloak` has the cause."
            raise Refusal(f"Keycloak cannot read {source}.\n  {advice}") from None
        if protocol == "oidc" and found.get("issuer") != url:
            raise Refusal(f"The provider calls itself {found.get('issuer')}.\n  Put that in institution.issuer.")
        if not found.get("jwksUrl" if protocol == "oidc" else "signingCertificate"):
            raise Refusal(f"{source} names no key that the provider signs with.")
        return {key: found[key] for key in _TAKEN_OVER[protocol] if found.get(key)}

    def _steps(self) -> list[Representation] | None:
        is_there = any(flow["alias"] == _FLOW for flow in self._ask("GET", "/authentication/flows"))
        return self._ask("GET", _executions()) if is_there else None

    def _refuses(self) -> bool:
        return covers(self._steps(), [{"providerId": "deny-access-authenticator", "requirement": "REQUIRED"}])

    def _make_flow(self) -> None:
        if self._refuses():
            return
        if (steps := self._steps()) is None:
            self._ask("POST", "/authentication/flows", {"alias": _FLOW, "providerId": "basic-flow", "topLevel": True})
        for step in steps or []:
            self._ask("DELETE", f"/authentication/executions/{step['id']}")
        self._ask("POST", f"{_executions()}/execution", {"provider": "deny-access-authenticator"})
        self._ask("PUT", _executions(), {**self._ask("GET", _executions())[0], "requirement": "REQUIRED"})


def _executions() -> str:
    return f"/authentication/flows/{_FLOW.replace(' ', '%20')}/executions"


def _representation(provider: dict[str, Any], described: dict[str, str], fingerprint: str) -> Representation:
    own = {
        "oidc": {
            "clientId": provider["client_id"],
            "clientAuthMethod": "client_secret_basic",
            "defaultScope": provider["scope"],
            "useJwksUrl": "true",
            "pkceEnabled": "true",
            "pkceMethod": "S256",
            "dms.secret": fingerprint,
        },
        "saml": {
            "entityId": provider["entity_id"],
            "postBindingResponse": "true",
            "principalType": "SUBJECT",
            "nameIDPolicyFormat": "urn:oasis:names:tc:SAML:2.0:nameid-format:persistent",
            "allowCreate": "true",
            "allowedClockSkew": "60",
        },
    }
    shared = {"dms.url": provider["url"], "validateSignature": "true", "syncMode": "IMPORT"}
    return {
        "alias": ALIAS,
        "displayName": provider["title"],
        "providerId": provider["protocol"],
        "enabled": True,
        "firstBrokerLoginFlowAlias": _FLOW,
        "config": {**described, **own[provider["protocol"]], **shared},
    }
