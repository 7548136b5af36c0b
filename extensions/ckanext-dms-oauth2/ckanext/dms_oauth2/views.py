"""The browser's way to the provider and back."""

import logging
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urljoin

import ckan.plugins.toolkit as toolkit
import flask
from authlib.common.errors import AuthlibBaseError
from ckan import model
from ckan.views.user import regenerate_session, rotate_token
from ckanext.dms_oauth2 import accounts, claims, logins
from ckanext.dms_oauth2.provider import provider
from ckanext.dms_oauth2.settings import issuer
from flask_wtf.csrf import validate_csrf
from joserfc.errors import JoseError
from requests import RequestException
from wtforms import ValidationError

log = logging.getLogger(__name__)
blueprint = flask.Blueprint("oauth2", __name__, url_prefix="/oauth2")

_PURPOSE = "oauth2_purpose"


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except accounts.Refused as refusal:
        toolkit.abort(403, str(refusal))
    except (AuthlibBaseError, JoseError) as error:
        log.warning("A sign-in failed: %r", str(error))  # not on the page, since a link can choose the text
        toolkit.abort(403, "The sign-in did not go through. Please start again.")
    except RequestException as error:
        log.error("The provider does not answer: %s", error)
        toolkit.abort(503, "The sign-in service does not answer. Please try again later.")


def _to_provider(purpose: dict[str, str], **options: str) -> Any:
    flask.session[_PURPOSE] = {**purpose, "state": (state := secrets.token_urlsafe())}
    with _explained():
        return provider().authorize_redirect(_on_site("oauth2.callback"), state=state, **options)


def _on_site(endpoint: str) -> str:
    return str(toolkit.url_for(endpoint, qualified=True, locale="default"))


def is_local(target: str) -> bool:
    """Browsers take a backslash for a slash, and drop tabs and line ends."""
    return bool(re.fullmatch(r"/(?!/)[^\\\x00-\x20\x7f]*", target))


@blueprint.get("/login")
def login() -> Any:
    target = flask.request.args.get("came_from", "")
    return _to_provider({"came_from": target} if is_local(target) else {})


@blueprint.post("/link")
def link() -> Any:
    try:  # CKAN stops checking a view for good once it has had a request with no session
        validate_csrf(flask.request.form.get(toolkit.config["WTF_CSRF_FIELD_NAME"]))
    except ValidationError:
        toolkit.abort(403, "The form has expired. Please open the page again.")
    user = toolkit.current_user
    if user.is_anonymous or flask.session.get("_user_id") != user.id or accounts.link_of(user):
        toolkit.abort(403, "Log in with the account's own password first.")
    # The browser may still have someone else's login at the provider.
    return _to_provider({"link": user.id}, prompt="login")


@blueprint.get("/callback")
def callback() -> Any:
    purpose = flask.session.pop(_PURPOSE, {})
    purpose = purpose if purpose.get("state") == flask.request.args.get("state") else {}  # begun in another tab
    with _explained():
        person, id_token = provider().signed_in()
        if "link" in purpose and purpose["link"] == flask.session.get("_user_id"):
            accounts.link(model.User.get(purpose["link"]), issuer(), person["sub"])
            model.Session.commit()
        user = claims.account_for(person)
    regenerate_session()
    toolkit.login_user(user)
    logins.begin(user, id_token)
    rotate_token()
    if target := purpose.get("came_from"):
        return flask.redirect(urljoin(toolkit.config["ckan.site_url"], target))
    return toolkit.redirect_to("user.me")


def logout(user: accounts.User) -> Any:
    id_token = logins.id_token_of(user)
    logins.end(user)
    toolkit.logout_user()
    with _explained():
        if id_token and provider().load_server_metadata().get("end_session_endpoint"):
            return flask.redirect(provider().create_logout_url(_on_site("user.logged_out_page"), id_token)["url"])
    return toolkit.redirect_to("user.logged_out_page")
