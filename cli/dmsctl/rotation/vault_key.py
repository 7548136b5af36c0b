"""A new key to secrets.vault, and with it a new password for the backups."""

import os

from ansible_collections.dms.platform.plugins.module_utils.backup.catalog import backups_in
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
        return [Step(self._follow_key, self.backup_tags)]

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
            self._hand_over(values, self.store.key(), new_key := self._next_key())
        super().enter(number, new_key)
        if self.store.key_file == files.draft:
            files.settle()
        self.tell(f"Keep a copy of {self.store.key_file}, and give it to your team: only it opens secrets.vault now.")

    def conclude(self, values: Values, rotation: Unfinished, last: Outcome) -> None:
        if BACKUP_PASSWORD not in values:
            return
        former = bytes.fromhex(rotation.former[_KEY])
        # Again, since a timer may have made the repository meanwhile.
        if not self._hand_over(values, former, self.store.key(), withdraw=True):
            self.tell(
                "No backup was found to hand over to the new key. If there is one, keep the old key, "
                "and rotate vault-key again once backup.repository leads to it."
            )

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
        if values.get(BACKUP_PASSWORD) == rekeying.password_of(self.store.key()):  # one that the operator chose stays
            values[BACKUP_PASSWORD] = rekeying.password_of(self._next_key())

    def _hand_over(self, values: Values, former: bytes, key: bytes, withdraw: bool = False) -> bool:
        """Let the key open all backups, and say whether there is a repository."""
        if not (self.environment.platform.backup and (password := values.get(BACKUP_PASSWORD))):
            return False
        # A repository that was away during a rotation has the password of an earlier key.
        files = self.store.key_files
        on_disk = (file.read_bytes().strip() for file in (*files.retired(), *files.candidates()))
        earlier = {rekeying.password_of(each): each for each in (former, *on_disk) if each != key}
        with on_the_controller(self.environment, controllers_target(self.environment)) as repository:
            try:
                names = {each: name for each in {password, *earlier} if (name := rekeying.key_id(repository, each))}
            except NoRepository:
                return False
            opened = rekeying.repository_with(repository, next(iter(names), password))
            outdated = {earlier[each]: name for each, name in names.items() if each in earlier}
            for each in dict.fromkeys((former, *outdated)):
                rekeying.keep_former_key(opened, each, key)
            if outdated:
                rekeying.add_password(opened, rekeying.password_of(key))
            if withdraw and (going := [name for name in outdated.values() if name != names.get(password)]):
                self._withdraw(rekeying.repository_with(repository, rekeying.password_of(key)), going)
        return True

    def _withdraw(self, repository: Repository, names: list[str]) -> None:
        if section_of(self.environment).append_only:
            reason = "is append-only. With a login that may delete"
        elif any(backup.environment != self.environment.id for backup in backups_in(repository)):
            reason = "has backups of another environment too. Once that one needs the old key no more"
        else:
            try:
                repository.reach("unlock")
                for name in names:
                    repository("key", "remove", "--retry-lock=10m", name)
            except Refusal as refusal:
                raise Failure(f"{refusal}\n  The old key still opens the backups.") from None
            return
        for name in names:
            self.tell(
                f"The old key still opens {repository.name}, which {reason}: "
                f"dmsctl restic -e {self.environment.handle} -- key remove {name}"
            )
