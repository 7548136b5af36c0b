"""Open logins, in CKAN's Redis. CKAN's session is a cookie, which the server could never take back."""

import secrets
from typing import Any

import ckan.plugins.toolkit as toolkit
import flask
from ckan.lib.redis import connect_to_redis
from ckanext.dms_oauth2.settings import setting

_IN_SESSION = "oauth2_login"


def _key(user: Any, login: str | None) -> str:
    return f"{toolkit.config['ckan.site_id']}:oauth2:{user.id}:{login}"


def begin(user: Any, id_token: str) -> None:
    flask.session[_IN_SESSION] = login = secrets.token_urlsafe()
    connect_to_redis().set(_key(user, login), id_token, ex=int(float(setting("login_hours")) * 3600))


def was_begun() -> bool:
    return _IN_SESSION in flask.session


def id_token_of(user: Any) -> str | None:
    """Return nothing unless this browser's login is open."""
    stored = connect_to_redis().get(_key(user, flask.session.get(_IN_SESSION)))
    return str(stored.decode()) if stored else None


def end(user: Any) -> None:
    connect_to_redis().delete(_key(user, flask.session.pop(_IN_SESSION, None)))


def end_all(user: Any) -> None:
    redis = connect_to_redis()
    for key in redis.scan_iter(_key(user, "*"), count=1000):
        redis.delete(key)
