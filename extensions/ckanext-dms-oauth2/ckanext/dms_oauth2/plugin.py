"""Connects the extension to CKAN."""

import logging
import secrets
from typing import Any

import ckan.plugins as plugins
import ckan.plugins.toolkit as toolkit
import flask
from ckan import model
from ckanext.dms_oauth2 import accounts, claims, cli, logins, settings, views
from ckanext.dms_oauth2.provider import provider
from joserfc.errors import JoseError
from requests import RequestException

log = logging.getLogger(__name__)


class OAuth2Plugin(plugins.SingletonPlugin):
    plugins.implements(plugins.IAuthenticator, inherit=True)
    plugins.implements(plugins.IBlueprint)
    plugins.implements(plugins.IClick)
    plugins.implements(plugins.IConfigDeclaration)
    plugins.implements(plugins.IConfigurer)
    plugins.implements(plugins.IMiddleware, inherit=True)
    plugins.implements(plugins.ITemplateHelpers)

    def declare_config_options(self, declaration: Any, key: Any) -> None:
        settings.declare(declaration)

    def update_config(self, config: Any) -> None:
        toolkit.add_template_directory(config, "templates")

    def get_blueprint(self) -> Any:
        return views.blueprint

    def get_commands(self) -> list[Any]:
        return [cli.oauth2]

    def get_helpers(self) -> dict[str, Any]:
        return {"oauth2_is_linked": _is_linked}

    def make_middleware(self, app: Any, config: Any) -> Any:
        provider()  # a missing issuer shows at the start
        app.before_request(_refuse_bad_bearer)
        return app

    def identify_user(self, user_id: str | None = None) -> Any:
        scheme, _, token = flask.request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return _bearer(token.strip())
        user = user_id and model.User.get(user_id)
        if user and (accounts.link_of(user) or logins.was_begun()) and not logins.id_token_of(user):
            logins.end(user)
            flask.session.pop("_user_id", None)
            return model.AnonymousUser()
        return None

    def authenticate(self, identity: dict[str, Any]) -> Any:
        """CKAN asks at its login form, and before it saves a changed address."""
        login = identity.get("login") or ""
        user = model.User.by_name(login) or model.User.by_email(login)
        if not (user and accounts.link_of(user)):
            return None
        if _is_linked() and toolkit.current_user.id == user.id:
            return user
        identity["password"] = secrets.token_hex()  # a local one would outlast the account at the provider
        return None

    def logout(self) -> Any:
        return views.logout(toolkit.current_user) if _is_linked() else None


def _is_linked() -> bool:
    return bool(toolkit.current_user.is_authenticated and accounts.link_of(toolkit.current_user))


def _bearer(token: str) -> Any:
    flask.g.login_via_auth_header = True
    try:
        return claims.account_for(provider().bearer_of(token))
    except (JoseError, ValueError, accounts.Refused) as error:
        flask.g.oauth2_refusal = 401, f"The bearer token is refused: {error}"
    except RequestException as error:
        log.error("The provider does not answer: %s", error)
        flask.g.oauth2_refusal = 503, "The bearer token cannot be checked now."
    return model.AnonymousUser()


def _refuse_bad_bearer() -> Any:
    """Going on as nobody would give a search that quietly lacks the private datasets."""
    if not (refusal := flask.g.get("oauth2_refusal")):
        return None
    status, message = refusal
    body = {"success": False, "error": {"__type": "Authorization Error", "message": message}}
    return flask.jsonify(body), status, {"WWW-Authenticate": 'Bearer error="invalid_token"'}
