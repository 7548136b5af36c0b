"""Who may use Hue, and for what. The platform's file and the institution's roster decide, at every request."""

import json
import re
import time
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from desktop.auth.backend import OIDCBackend
from django.conf import settings
from django.contrib import auth
from django.http import HttpResponse, HttpResponseForbidden, HttpResponseRedirect
from requests import HTTPError

PEOPLE = Path("/etc/hue/people.json")
ROSTER = Path("/host/etc/dms/roster/people.json")
TRUSTED_SECONDS = 60

_FOR_STRANGERS = ("/oidc/authenticate/", "/oidc/callback/", "/hue/oidc_failed/", "/desktop/debug/is_alive")
# Blacklisting leaves Hue's editors and importers reachable, and some of them read the host's own files.
_FILE_BROWSER = re.compile(
    r"""/(
        filebrowser/(?!upload/(?!file$)).*
        | (hue/)?accounts/logout/?
        | desktop/(log_js_error | api2/(get_config|user_preferences).*)
        | api/v1/(get_config|banners)/? | notebook/api/create_notebook
    )""",
    re.VERBOSE | re.DOTALL,
)
_READ_ONLY = re.compile(
    r"""/(
        | hue(?!/accounts/login).* | 403 | 404 | 500 | home/? | about/.* | useradmin/.* | dynamic_bundle/.*
        | desktop/(globalJsConstants\.js | workers/.* | debug/is_idle | metrics/? | api/users/.* | api2/docs?/?)
        | api/v1/(storage/filesystems|get_hue_config|editor/get_history)/?
    )""",
    re.VERBOSE | re.DOTALL,
)


def install(subject_prefix: str) -> None:
    def is_a_person(backend: Any, claims: dict[str, Any]) -> bool:
        """An account that was made in Keycloak itself could have any name, such as hdfs."""
        name = claims.get("preferred_username", "")
        return account_of(name) is not None and claims["sub"] == subject_prefix + name

    OIDCBackend.verify_claims = is_a_person
    settings.OIDC_TIMEOUT = 20
    # It asks Keycloak by a redirect, which Hue's pages cannot follow; they stop working after 15 minutes.
    settings.MIDDLEWARE.remove("mozilla_django_oidc.middleware.SessionRefresh")
    place = settings.MIDDLEWARE.index("django.contrib.auth.middleware.AuthenticationMiddleware") + 1
    settings.MIDDLEWARE.insert(place, f"{__name__}.gate")


def account_of(name: str) -> dict[str, Any] | None:
    return _read(PEOPLE)["accounts"].get(name) or (
        {"admin": False} if ROSTER.exists() and name in _read(ROSTER) else None
    )


def _read(file: Path) -> dict[str, Any]:
    status = file.stat()
    return _as_of(file, status.st_ino, status.st_mtime_ns)


@lru_cache(maxsize=4)
def _as_of(file: Path, *version: int) -> dict[str, Any]:
    return dict(json.loads(file.read_bytes()))


def gate(serve: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Hue stores an upload in HDFS before it looks at who sent it, so this comes first."""

    def admit(request: Any) -> Any:
        reads = request.method in ("GET", "HEAD")
        if reads and request.path in _FOR_STRANGERS:
            return serve(request)
        if not _is_signed_in(request):
            return _to_sign_in(request)
        if _FILE_BROWSER.fullmatch(request.path) or (reads and _READ_ONLY.fullmatch(request.path)):
            return serve(request)
        return HttpResponseForbidden("This Hue only browses files.", content_type="text/plain")

    return admit


def _is_signed_in(request: Any) -> bool:
    if not (user := request.user).is_authenticated:
        return False
    if not ((account := account_of(user.username)) and _keycloak_agrees(request.session)):
        auth.logout(request)
        return False
    if user.is_superuser != account["admin"]:
        user.is_superuser = account["admin"]
        user.save(update_fields=["is_superuser"])
    return True


def _keycloak_agrees(session: Any) -> bool:
    if time.time() < session.get("dms_trusted_until", 0):
        return True
    form = {"client_id": settings.OIDC_RP_CLIENT_ID, "client_secret": settings.OIDC_RP_CLIENT_SECRET}
    form |= {"grant_type": "refresh_token", "refresh_token": session.get("oidc_refresh_token", "")}
    try:
        tokens = OIDCBackend().get_token(form)
    except HTTPError as error:
        if error.response.status_code != 400:  # Keycloak is in trouble, which is no reason to end the login
            raise
        return False
    session.update({f"oidc_{kind}": tokens[kind] for kind in ("access_token", "refresh_token")})
    session["dms_trusted_until"] = time.time() + TRUSTED_SECONDS
    return True


def _to_sign_in(request: Any) -> Any:
    if request.method == "GET" and request.headers.get("X-Requested-With") != "XMLHttpRequest":
        page = "/" if "accounts/log" in request.path else request.get_full_path()
        return HttpResponseRedirect(f"/oidc/authenticate/?{urlencode({'next': page})}")
    return HttpResponse("Your login has ended. Load the page again.", content_type="text/plain", status=401)
