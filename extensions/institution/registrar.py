"""Opens and closes the accounts of the institution's people, as its provider says."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any

from ...plugins.module_utils.directory import Directory
from ...plugins.module_utils.process import FAILURES, Refusal
from .accounts import Accounts, Kdc
from .announcing import Announcer
from .provider import Provider, Withdrawn, lasting_token
from .rules import Person, Rules

_PAUSE = 3  # seconds


class Unwelcome(Refusal):
    """With a message for the person."""


class Registrar:
    def __init__(self, settings: dict[str, Any], announcer: Announcer) -> None:
        self._settings, self._announcer, self._turn = settings, announcer, threading.Lock()
        self._rules, self._kdc = Rules(**settings["rules"]), Kdc(**settings["kdc"])
        self._provider = Provider(self._rules.provider, settings["client_id"], settings["client_secret"])
        self._people: list[Person] = []

    @contextmanager
    def _accounts(self) -> Iterator[Accounts]:
        """Whatever has changed by the end is passed on to the groups and to the other services."""
        with self._turn, closing(Directory(**self._settings["directory"])) as directory:
            accounts = Accounts(directory, self._kdc, self._settings["locked_out"])
            try:
                yield accounts
            finally:
                self._people = list(accounts.people.values())
                opened = {person.name: self._rules.account(person) for person in self._people if not person.closed}
                accounts.group({name: account["roles"] for name, account in opened.items()})
                self._announcer.announce({"accounts": opened, "closed": sorted(accounts.people.keys() - opened.keys())})

    def admit(self, sign_in: dict[str, Any]) -> dict[str, Any]:
        """Return the account's name once the other services know it."""
        rules, claims, now = self._rules, sign_in["claims"], time.time()
        try:
            identity = rules.identity(sign_in["subject"], claims)
        except Refusal as refusal:
            raise Unwelcome(str(refusal)) from None
        token, roster = lasting_token(sign_in["tokens"], self._settings["scope"]), self._announcer.version
        with self._accounts() as accounts:
            known = next((person for person in accounts.people.values() if person.identity == identity), None)
            name = (
                known.name if known else next(n for n in rules.names_for(identity, claims) if not accounts.is_taken(n))
            )
            person = rules.confirmed(known or Person(name, identity), claims, now)
            obstacle = rules.obstacle(person, now)
            if not obstacle:
                accounts.keep(replace(person, refresh_token=token, closed=None))
            elif known and not known.closed:
                accounts.keep(_closed(person, obstacle))
        if obstacle:
            raise Unwelcome(obstacle)
        if is_new := not known or bool(known.closed):
            print(f"{name} has an open account.")
        if self._announcer.version != roster:
            self._announcer.wait_for_followers()
        return {"name": name, "ends_logins": is_new}

    def enforce(self, working: Callable[[], None]) -> None:
        """Follow the file and the clock, and mend what an apply or a crash has left."""
        while True:
            with self._accounts() as accounts:
                failures = []
                for person in list(accounts.people.values()):
                    obstacle = not person.closed and self._rules.obstacle(person, time.time())
                    try:
                        accounts.keep(_closed(person, obstacle) if obstacle else person)
                    except FAILURES as failure:  # a KDC that is down must not keep the others open
                        failures.append(failure)
            if failures:
                raise failures[0]
            working()
            time.sleep(_PAUSE)

    def confirm(self, working: Callable[[], None]) -> None:
        while True:
            failures = []
            for person in self._people:
                is_due = time.time() - person.confirmed > self._rules.confirm_every
                if is_due and person.refresh_token and person.provider == self._rules.provider:
                    try:
                        self._confirm(person, person.refresh_token)
                    except Refusal as refusal:  # it may be about this person alone
                        failures.append(refusal)
            if failures:
                raise failures[0]
            working()
            time.sleep(_PAUSE)

    def _confirm(self, person: Person, token: str) -> None:
        try:
            tokens = self._provider.refresh(token)
        except Withdrawn:
            return self._amend(
                person.name, token, lambda found: _closed(found, "Your institution has ended your access.")
            )
        following = tokens.get("refresh_token") or token
        try:
            claims = self._provider.claims(tokens)
        except FAILURES:
            self._amend(person.name, token, lambda found: replace(found, refresh_token=following))  # it may be used up
            raise
        return self._amend(
            person.name,
            token,
            lambda found: replace(self._rules.confirmed(found, claims, time.time()), refresh_token=following),
        )

    def _amend(self, name: str, token: str, change: Callable[[Person], Person]) -> None:
        """A sign-in in the meantime knows better."""
        with self._accounts() as accounts:
            if (found := accounts.people.get(name)) and found.refresh_token == token:
                accounts.keep(change(found))


def _closed(person: Person, reason: str) -> Person:
    print(f"{person.name} is closed. {reason}")
    return replace(person, closed=reason, refresh_token=None)
