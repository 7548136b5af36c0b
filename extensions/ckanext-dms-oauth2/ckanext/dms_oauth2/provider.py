"""The provider: its browser flow, and the checking of its tokens."""

import math
import time
from functools import cache
from typing import Any

from authlib.integrations.flask_client import FlaskIntegration, FlaskOAuth2App
from ckanext.dms_oauth2.settings import issuer, setting
from joserfc import jwt
from joserfc.errors import InvalidClaimError, InvalidKeyIdError
from joserfc.jwk import KeySet

Claims = dict[str, Any]

_ALGORITHMS = [f"{family}{size}" for family in ("RS", "PS", "ES") for size in (256, 384, 512)]
_KEYS_TRUSTED = 30  # seconds
_KEYS_RETRIED = 1  # made-up key IDs must not make us flood the provider


class Provider(FlaskOAuth2App):
    jwks_refresh_interval = _KEYS_RETRIED
    _keys_time = -math.inf

    def signed_in(self) -> tuple[Claims, str]:
        """Finish the browser flow. Return who the person is, and their ID token."""
        self._keys(_KEYS_TRUSTED)
        token = self.authorize_access_token()  # checks state, nonce, issuer and audience, and sends the PKCE verifier
        if not token.get("userinfo"):
            raise InvalidClaimError("id_token")
        profile = self.userinfo(token=token) if self.server_metadata.get("userinfo_endpoint") else {}
        return {**profile, **token["userinfo"]}, token["id_token"]

    def bearer_of(self, text: str) -> Claims:
        try:
            token = jwt.decode(text, self._keys(_KEYS_TRUSTED), _ALGORITHMS)
        except InvalidKeyIdError:
            token = jwt.decode(text, self._keys(_KEYS_RETRIED), _ALGORITHMS)
        # An ID token has the same signature and audience, but shows up in logout URLs.
        if token.claims.get("typ") != "Bearer" and not token.header.get("typ", "").endswith("at+jwt"):
            raise InvalidClaimError("typ")
        jwt.JWTClaimsRegistry(
            leeway=10,
            iss={"essential": True, "value": issuer()},
            aud={"essential": True, "value": setting("audience") or self.client_id},
            sub={"essential": True},
            exp={"essential": True},
            iat={"essential": True},
        ).validate(token.claims)
        return dict(token.claims)

    def load_server_metadata(self) -> dict[str, Any]:
        metadata: dict[str, Any] = super().load_server_metadata()
        if own := setting("profile_api_url"):
            metadata["userinfo_endpoint"] = own
        return metadata

    def _keys(self, seconds: float) -> KeySet:
        if time.monotonic() - self._keys_time > seconds:
            self.fetch_jwk_set(force=True)
            self._keys_time = time.monotonic()
        return KeySet.import_key_set(self.fetch_jwk_set())


@cache
def provider() -> Provider:
    """It is first asked when someone signs in, so CKAN starts without it."""
    scope = dict.fromkeys(["openid", *setting("scope").split()])
    return Provider(
        FlaskIntegration("oauth2"),
        "oauth2",
        issuer=issuer(),
        server_metadata_url=setting("discovery_url") or f"{issuer().rstrip('/')}/.well-known/openid-configuration",
        authorize_url=setting("authorization_endpoint") or None,
        access_token_url=setting("token_endpoint") or None,
        client_id=setting("client_id"),
        client_secret=setting("client_secret"),
        client_kwargs={"scope": " ".join(scope), "code_challenge_method": "S256", "default_timeout": 20},
    )
