"""A new key to secrets.vault, and with it a new password for the backups."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from ansible_collections.dms.platform.plugins.module_utils.backup.restic import NoRepository, Repository
from ansible_collections.dms.platform.plugins.module_utils.process import Refusal
from dmsctl.backup import rekeying
from dmsctl.backup.target import controllers_target, on_the_controller, section_of
from dmsctl.errors import BadInput, Failure
from dmsctl.playbook import CONTROLLER, Outcome
from dmsctl.rotation.course import Change, Rotation, Step, Values
from dmsctl.secrets.generate import BACKUP_PASSWORD
from dmsctl.secrets.key_files import random_key
from dmsctl.secrets.store import KEY_VARIABLE
from dmsctl.secrets.unfinished import NOTE, Unfinished

_KEY = "key"


class VaultKey(Rotation):
    what = "vault-key"

    def steps(self) -> list[Step]:
        concerns_hosts = self.environment.topology.backup_leader and "ca/key" in self.store.read()
        return [Step(self._follow_key, "backup" if concerns_hosts else None)]

    def notes(self) -> list[str]:
        files = self.store.key_files
        beside = f" {files.named} stays as it is, since it may serve others." if files.own != files.named else ""
        return [f"The new key goes to {files.own}.{beside}"]

    def refuse_unfit(self, values: Values) -> None:
        if not values:
            super().refuse_unfit(values)
        if not os.access(home := self.store.key_files.own.parent, os.W_OK):
            raise BadInput(
                f"The new key belongs in {home}, which cannot be written.\n"
                f"  Copy the key to a lasting folder that can, and point {KEY_VARIABLE} at the copy."
            )

    def plan(self) -> list[Change]:
        return self._own_changes() + super().plan()

    def perform(self) -> list[Change]:
        return self._own_changes() + super().perform()

    def enter(self, number: int, new_key: bytes | None = None) -> None:
        files = self.store.key_files
        if NOTE not in (values := self.store.read()):
            files.draw()
            new_key = self._next_key()
            with self._repository(values.get(BACKUP_PASSWORD)) as repository:
                if repository:
                    self._admit(repository, self.store.key(), new_key)
        super().enter(number, new_key)
        files.settle()
        self.tell(
            f"Keep a copy of {files.own}, and give it to your team with secrets.vault: "
            "it is now the only key to this environment's secrets and backups."
        )

    def conclude(self, values: Values, rotation: Unfinished, last: Outcome) -> None:
        former, password = bytes.fromhex(rotation.former[_KEY]), values.get(BACKUP_PASSWORD)
        former_password = rotation.former.get(BACKUP_PASSWORD, password)
        with self._repository(password, former_password) as repository:
            if repository and password:
                self._admit(repository, former, self.store.key())  # a timer may have made the repository meanwhile
                if former_password and former_password != password:
                    self._withdraw(rekeying.repository_with(repository, password), former_password)

    def _own_changes(self) -> list[Change]:
        own, backup = self.store.key_files.own, self.environment.platform.backup
        changes = {str(own): "update" if own.exists() else "create", self.store.file.name: "update"}
        changes |= {f"keys of {backup.repository}": "update"} if backup else {}
        return [{"host": CONTROLLER, "resource": name, "action": action} for name, action in changes.items()]

    def _next_key(self) -> bytes:
        """A plan has drawn none, and any will do for it."""
        draft = self.store.key_files.draft
        return (draft.read_bytes() if draft.exists() else random_key()).strip()

    def _follow_key(self, values: Values, rotation: Unfinished) -> None:
        rotation.former = {_KEY: self.store.key().hex()}
        # One that the operator chose stays, and so does that of a repository which has left the file.
        if self.environment.platform.backup and values.get(BACKUP_PASSWORD) == rekeying.password_of(self.store.key()):
            rotation.former[BACKUP_PASSWORD] = values[BACKUP_PASSWORD]
            values[BACKUP_PASSWORD] = rekeying.password_of(self._next_key())

    @contextmanager
    def _repository(self, *passwords: str | None) -> Iterator[Repository | None]:
        """Yield it opened with the first of the passwords that it takes, or None if there is no backup yet."""
        if not (self.environment.platform.backup and (known := [password for password in passwords if password])):
            yield None
            return
        with on_the_controller(self.environment, controllers_target(self.environment)) as repository:
            try:
                taken = next((password for password in known if rekeying.key_id(repository, password)), known[0])
            except NoRepository:
                yield None
            else:
                yield rekeying.repository_with(repository, taken)

    def _admit(self, repository: Repository, former: bytes, key: bytes) -> None:
        rekeying.keep_former_key(repository, former, key)
        if repository.variables["RESTIC_PASSWORD"] == rekeying.password_of(former):
            rekeying.add_password(repository, rekeying.password_of(key))

    def _withdraw(self, repository: Repository, password: str) -> None:
        if not (name := rekeying.key_id(repository, password)):
            return
        if section_of(self.environment).append_only:
            self.tell(
                f"The old key still opens {repository.name}, which is append-only. With a login that may delete: "
                f"dmsctl restic -e {self.environment.handle} -- key remove {name}"
            )
            return
        try:
            repository.reach("unlock")
            repository("key", "remove", "--retry-lock=10m", name)
        except Refusal as refusal:
            raise Failure(f"{refusal}\n  The old key still opens the backups.") from None
