"""Restored data opens only with the secrets that it was made with, so another environment takes them over."""

import shutil
from collections.abc import Callable

from dmsctl.secrets.generate import BACKUP_PASSWORD
from dmsctl.secrets.store import SecretStore
from dmsctl.secrets.unfinished import NOTE


class Adoption:
    def __init__(self, ours: SecretStore, theirs: SecretStore, same_repository: bool) -> None:
        self.ours, self.theirs = ours, theirs
        own, saved = ours.read(), theirs.read()
        saved.pop(NOTE, None)  # a rotation that was under way then would bring former passwords back
        if ours.environment.id == theirs.environment.id:
            self.values = {name: value for name, value in saved.items() if name not in own}
        else:
            kept = ("hosts/", "ssh/", "backup/", *(["ca/"] if "ca/key" in own else []))
            # What the operator has set for this environment's own sites and sources stays too.
            chosen = {name for name in own if name.startswith("sources/") or name.endswith("/tls-key")}
            self.values = {
                name: value for name, value in saved.items() if not (name.startswith(kept) or name in chosen)
            }
            if same_repository:
                logins = {name: value for name, value in saved.items() if name.startswith("backup/")}
                self.values |= {
                    name: value for name, value in logins.items() if name not in own or name == BACKUP_PASSWORD
                }
        self.replaced = sorted(name for name, value in self.values.items() if own.get(name, value) != value)

    def perform(self, tell: Callable[[str], None]) -> None:
        folder = self.ours.environment.folder
        for lock in self.theirs.environment.folder.glob("locks/*.json"):
            if not (own := folder / "locks" / lock.name).exists():
                own.parent.mkdir(exist_ok=True)
                shutil.copyfile(lock, own)
        self.ours.share_key_of(self.theirs)
        if self.replaced:
            shutil.copyfile(self.ours.file, earlier := folder / "secrets-before-restore.vault")
            tell(f"The secrets are now those of the backup. The earlier ones are in {earlier}.")
        with self.ours.edit(tell) as values:
            values |= self.values
