"""What dms-transfer calls, through nginx. docs/transfers.md lists the requests."""

import asyncio
import hmac
from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler

from ...plugins.module_utils.tokens import Introspection
from . import addresses, ssh_keys
from .dispatch import Dispatcher
from .errors import Failed, Interrupted
from .housekeeping import resume_renewed
from .journal import COUNTS
from .store import UNFINISHED, Transfer
from .streams import Streams

_ROOT = "/transfers/v1"
_MOST_UNFINISHED = 1000
_LOGIN_FIELDS = ("user", "key", "passphrase", "certificate", "password", "token")
_SHOWN_FIELDS = ("user", "jump_user", "host_key", "endpoint", "region")
_NO_PROGRESS = {
    **dict.fromkeys(COUNTS, 0),
    "failures": [],
    "left_out_paths": [],
}


class _Refused(Exception):
    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.status = status


@web.middleware
async def _errors_as_json(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except (_Refused, Failed, Interrupted) as error:
        usual = HTTPStatus.BAD_REQUEST if isinstance(error, Failed) else HTTPStatus.SERVICE_UNAVAILABLE
        return web.json_response({"error": str(error)}, status=getattr(error, "status", usual))


def _moment(seconds: float | None) -> str | None:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds") if seconds else None


def _shown(transfer: Transfer) -> dict[str, Any]:
    return {
        **{name: getattr(transfer, name) for name in ("id", "state", "cause", "user", "source", "target")},
        "standing": transfer.standing,
        "attempts": transfer.attempts,
        **_NO_PROGRESS,
        **transfer.progress,
        "created": _moment(transfer.created),
        "finished": _moment(transfer.finished),
        "needs_client": transfer.state == "paused" and transfer.waits_for == ["client"],
    }


def _wish(transfer: Transfer) -> object:
    return transfer.typed_source, transfer.target, transfer.flat


async def _texts(request: web.Request, *allowed: str) -> dict[str, str]:
    try:
        body = await request.json()
    except ValueError:
        body = None
    if not (isinstance(body, dict) and body.keys() <= {*allowed} and all(isinstance(v, str) for v in body.values())):
        raise Failed(f"Send a JSON object with texts for {', '.join(allowed)}.")
    return body


class _Api:
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher, self._store, self._vault = dispatcher, dispatcher.store, dispatcher.vault
        self._introspection = Introspection(**dispatcher.settings["introspection"])

    async def _user(self, request: web.Request) -> str:
        try:
            user = await asyncio.to_thread(self._introspection.owner_of, token) if (token := _bearer(request)) else None
        except OSError:
            raise Interrupted("Keycloak does not answer.") from None
        if not user or user not in self._dispatcher.rules.people:
            raise _Refused(HTTPStatus.UNAUTHORIZED, "Your login has ended. Sign in with: dms-transfer login")
        return user

    async def _transfer(self, request: web.Request) -> Transfer:
        """Another's transfer looks like one that does not exist."""
        transfer, given = self._store.get(request.match_info["id"]), request.headers.get("Authorization", "")
        if transfer and hmac.compare_digest(given.encode(errors="replace"), f"Transfer {transfer.key}".encode()):
            is_theirs = transfer.user in self._dispatcher.rules.people
        else:
            user = None if given.startswith("Transfer ") else await self._user(request)
            is_theirs = transfer is not None and transfer.user == user
        if not (transfer and is_theirs) or transfer.hidden:
            raise _Refused(HTTPStatus.NOT_FOUND, "You have no transfer with this ID.")
        return transfer

    def _answer(self, id: str, **more: object) -> web.Response:
        transfer = self._store.get(id)
        return web.json_response({**_shown(transfer), **more} if transfer else {"id": id})

    async def about(self, request: web.Request) -> web.Response:
        return web.json_response(self._dispatcher.settings["sign_in"])

    async def places(self, request: web.Request) -> web.Response:
        rules, user = self._dispatcher.rules, await self._user(request)
        sources = {name: entry["url"] for name, entry in rules.sources_for(user).items()}
        clusters = {name: {"host": entry["host"], "port": entry["port"]} for name, entry in rules.clusters.items()}
        return web.json_response({"user": user, "clusters": clusters, "sources": sources})

    async def submit(self, request: web.Request) -> web.Response:
        user, wanted = await self._user(request), await _texts(request, "source", "target", "depth")
        typed = wanted.get("source", "")
        source, target = (str(addresses.parse(wanted.get(side, ""))) for side in ("source", "target"))
        transfer = Transfer(user, source, target, typed, flat=wanted.get("depth") == "1")
        for end in await self._dispatcher.ends_of(transfer):
            if end.address.kind in ("hpc", "sftp") and end.credential and "user" not in end.login:
                advice = f"dms-transfer credentials set {end.place} --user NAME --key FILE"
                raise Failed(f"You have stored no login for {end.place}. Store one with: {advice}")
        unfinished = [other for other in self._store.in_state(*UNFINISHED) if other.user == user and not other.standing]
        # So that a request can be repeated, and a client that was stopped can go on.
        if same := [other for other in unfinished if _wish(other) == _wish(transfer)]:
            if (transfer := same[0]).state == "retrying" or transfer.waits_for == ["client"]:
                await self._dispatcher.resume(transfer.id)
            self._store.update(transfer.id, ("running",), asked_again=True)
        elif len(unfinished) >= _MOST_UNFINISHED:
            raise Failed(f"You have {len(unfinished)} unfinished transfers. One transfer can take a whole folder.")
        else:
            await self._dispatcher.hand_over(self._store.add(transfer).id)
        return self._answer(transfer.id, key=transfer.key)

    async def list_all(self, request: web.Request) -> web.Response:
        return web.json_response({"transfers": [*map(_shown, self._store.of(await self._user(request)))]})

    async def show(self, request: web.Request) -> web.Response:
        return self._answer((await self._transfer(request)).id)

    async def files(self, request: web.Request) -> web.Response:
        taken, shown = (
            self._store.taken((await self._transfer(request)).id),
            ("source", "target", "size", "sha256", "skipped"),
        )
        return web.json_response({"files": [{name: getattr(file, name) for name in shown} for file in taken]})

    async def resume(self, request: web.Request) -> web.Response:
        if (transfer := await self._transfer(request)).state not in UNFINISHED:
            raise Failed(f"It is {transfer.state}. Copy it again: what is already there is skipped.")
        if transfer.state == "paused" and transfer.waits_for != ["client"]:
            for end in await self._dispatcher.ends_of(transfer):
                self._store.forget_refusal(transfer.user, end.login_name)
        await self._dispatcher.resume(transfer.id)
        return self._answer(transfer.id)

    async def cancel(self, request: web.Request) -> web.Response:
        if (transfer := await self._transfer(request)).standing:
            raise Failed("It is a standing transfer, which an operator takes out of platform.yml.")
        await self._dispatcher.cancel(transfer)
        self._store.update(transfer.id, hidden=request.method == "DELETE")  # its lineage may be still to come
        return self._answer(transfer.id)

    async def _in_vault(self, request: web.Request) -> tuple[str, str]:
        user = await self._user(request)
        return await self._vault.token_for(_bearer(request)), user

    async def _login_shown(self, user: str, name: str) -> dict[str, Any]:
        login, _ = await self._vault.login_of(user, name)
        return {
            "name": name.replace(":", "://", 1),
            **{field: login[field] for field in _SHOWN_FIELDS if field in login},
            "has": [field for field in _LOGIN_FIELDS[1:] if field in login],
            "expires": _moment(ssh_keys.expiry_of(login)),
        }

    async def list_logins(self, request: web.Request) -> web.Response:
        token, user = await self._in_vault(request)
        names = await self._vault.names(token, user)
        return web.json_response({"credentials": [await self._login_shown(user, name) for name in names]})

    async def keep_login(self, request: web.Request) -> web.Response:
        """Fields that are left out stay as they are, so that a certificate can be renewed alone."""
        (token, user), given = await self._in_vault(request), await _texts(request, *_LOGIN_FIELDS, *_SHOWN_FIELDS[1:])
        name = self._dispatcher.rules.credential_name(request.query.get("for", ""))
        stored, _ = await self._vault.login_of(user, name)
        outdated = ("passphrase", "certificate") if given.get("key", stored.get("key")) != stored.get("key") else ()
        login = {key: value for key, value in {**stored, **dict.fromkeys(outdated, ""), **given}.items() if value}
        if not login.keys() & {"user", "token", "host_key", "endpoint", "region"}:
            raise Failed("Give your user name there, with --user.")
        await asyncio.to_thread(ssh_keys.check, login)
        await self._vault.keep(token, user, name, login)
        await resume_renewed(self._dispatcher, user)
        return web.json_response(await self._login_shown(user, name))

    async def remove_login(self, request: web.Request) -> web.Response:
        (token, user), place = await self._in_vault(request), request.query.get("for", "")
        await self._vault.remove(token, user, self._dispatcher.rules.credential_name(place, known=False))
        return web.json_response({"name": place})


def _bearer(request: web.Request) -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" and token.isascii() else ""


def application(dispatcher: Dispatcher) -> web.Application:
    api, app = _Api(dispatcher), web.Application(middlewares=[_errors_as_json])
    for method, path, handler in (
        ("GET", "about", api.about),
        ("GET", "places", api.places),
        ("POST", "transfers", api.submit),
        ("GET", "transfers", api.list_all),
        ("GET", "transfers/{id}", api.show),
        ("GET", "transfers/{id}/files", api.files),
        ("POST", "transfers/{id}/resume", api.resume),
        ("POST", "transfers/{id}/cancel", api.cancel),
        ("DELETE", "transfers/{id}", api.cancel),
        ("GET", "credentials", api.list_logins),
        ("PATCH", "credentials", api.keep_login),
        ("DELETE", "credentials", api.remove_login),
    ):
        app.router.add_route(method, f"{_ROOT}/{path}", handler)
    app.router.add_post("/streams/{name}", Streams(dispatcher).receive)
    return app
