"""The platform over HTTPS, and the login that is kept between commands."""

import hashlib
import json
import os
import ssl
import tempfile
import time
from functools import cached_property
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode, urlsplit
from urllib.request import Request, urlopen

from platformdirs import user_config_path

from dms_transfer.errors import BadInput, Failure, Unreachable

URL_VARIABLE = "DMS_TRANSFER_URL"

_SIGN_IN = "Sign in with: dms-transfer login"
_RESTART = 20  # seconds for which a service that does not answer is waited for
_MARGIN = 30  # seconds of a token's life that are left unused


class Service:
    def __init__(self, url: str | None = None, authority: Path | None = None) -> None:
        self._folder = user_config_path("dms-transfer")
        latest = self._folder / "latest.json"
        if not (url := url or os.environ.get(URL_VARIABLE) or _read(latest).get("url")):
            raise BadInput(f"The platform's address is not known. {_SIGN_IN} --url https://nifi.example.org")
        if (address := urlsplit(url.strip() if "://" in url else f"https://{url.strip()}")).scheme != "https":
            raise BadInput("The platform's address must start with https://.")
        self.url = f"https://{address.netloc}"
        self._file = self._folder / f"{hashlib.sha256(self.url.encode()).hexdigest()[:16]}.json"
        self._login = _read(self._file)
        if authority:
            self._login["authority"] = str(authority.resolve())

    @cached_property
    def tls(self) -> ssl.SSLContext:
        try:
            return ssl.create_default_context(cafile=self._login.get("authority"))
        except OSError as error:
            raise BadInput(f"{self._login['authority']} is not a certificate that can be read: {error}") from None

    def _send(self, request: Request) -> tuple[int, Any]:
        server = urlsplit(request.full_url).netloc
        try:
            try:
                with urlopen(request, timeout=150, context=self.tls) as reply:
                    status, text = reply.status, reply.read()
            except HTTPError as refusal:
                status, text = refusal.code, refusal.read()
            return status, json.loads(text or "{}")
        except (OSError, HTTPException) as error:
            if isinstance(reason := getattr(error, "reason", error), ssl.SSLCertVerificationError):
                advice = "Get ca.crt from the platform's start page, and sign in with --ca ca.crt."
                raise Failure(
                    f"{server} has a certificate that is not trusted: {reason.verify_message}. {advice}"
                ) from None
            raise Unreachable(f"{server} cannot be reached: {reason}") from None
        except ValueError:
            if status < HTTPStatus.INTERNAL_SERVER_ERROR:
                raise Failure(f"{server} answers {status}, and not as the transfer service does.") from None
            return HTTPStatus.SERVICE_UNAVAILABLE, {"error": f"{server} answers {status}"}

    def ask(self, method: str, path: str, body: Any = None, authorization: str | None = None) -> Any:
        request = Request(f"{self.url}/transfers/v1/{path}", body and json.dumps(body).encode(), method=method)
        request.add_header("Content-Type", "application/json")
        request.add_unredirected_header("Authorization", authorization or f"Bearer {self.token()}")
        deadline = time.monotonic() + _RESTART
        while (reply := self._send(request))[0] == HTTPStatus.SERVICE_UNAVAILABLE and time.monotonic() < deadline:
            time.sleep(0.5)
        status, answer = reply
        if status == HTTPStatus.OK:
            return answer
        problems: dict[int, type[Failure]] = {400: BadInput, 404: BadInput, 503: Unreachable}
        raise problems.get(status, Failure)(answer.get("error", f"{self.url} answers {status}."))

    @cached_property
    def _provider(self) -> dict[str, str]:
        return dict(self.ask("GET", "about", authorization="none"))

    def ask_keycloak(self, endpoint: str, **form: str) -> Any:
        """An answer that is a refusal has `error` in it."""
        url = f"{self._provider['issuer']}/protocol/openid-connect/{endpoint}"
        status, answer = self._send(
            Request(url, urlencode({"client_id": self._provider["client_id"], **form}).encode())
        )
        if status >= HTTPStatus.INTERNAL_SERVER_ERROR:
            raise Unreachable(answer["error"])
        return answer

    def token(self) -> str:
        if "refresh_token" not in self._login:
            raise Failure(f"You are not signed in at {self.url}. {_SIGN_IN}")
        if self._login["expires"] < time.time() + _MARGIN:
            tokens = self.ask_keycloak("token", grant_type="refresh_token", refresh_token=self._login["refresh_token"])
            if "error" in tokens:
                raise Failure(f"Your login has ended. {_SIGN_IN}")
            self.keep(tokens)
        return str(self._login["access_token"])

    def keep(self, tokens: dict[str, Any]) -> None:
        self._login |= {name: tokens[name] for name in ("access_token", "refresh_token")}
        _write(self._file, {**self._login, "expires": (expires := time.time() + tokens["expires_in"])})
        self._login["expires"] = expires

    def make_the_default(self) -> None:
        _write(self._folder / "latest.json", {"url": self.url})

    def sign_out(self) -> None:
        self._file.unlink(missing_ok=True)
        if token := self._login.get("refresh_token"):
            self.ask_keycloak("logout", refresh_token=token)


def _read(file: Path) -> dict[str, Any]:
    return dict(json.loads(file.read_bytes())) if file.exists() else {}


def _write(file: Path, content: dict[str, Any]) -> None:
    """Only its owner can read it, and a command that runs at the same time sees it whole."""
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=file.parent, delete=False) as draft:
        json.dump(content, draft)
    Path(draft.name).replace(file)
