"""The plan for a restore. Until the operator has agreed, it changes neither a host nor a secret."""

import tempfile
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from ansible_collections.dms.platform.plugins.module_utils.backup.catalog import Backup
from ansible_collections.dms.platform.plugins.module_utils.backup.restic import Repository
from dmsctl.backup import choice, folder
from dmsctl.backup.adoption import Adoption
from dmsctl.backup.plan import Survey
from dmsctl.backup.recovery import Recovery, what_is_in
from dmsctl.backup.stores import NAMESPACE, STORES, hosts_by_store
from dmsctl.backup.target import (
    backups_if_any,
    section_of,
)
from dmsctl.environment import Environment
from dmsctl.errors import BadInput
from dmsctl.model.problems import suggest
from dmsctl.secrets.store import SecretStore


class Restore(Recovery):
    def decide(self, name: str | None, services: list[str]) -> None:
        places = hosts_by_store(self.environment.topology)
        wanted = _stores_of(services, places)
        with self._repository() as repository, ExitStack() as scratch:
            backups = choice.of_environment(backups_if_any(repository), self.source)
            backup = choice.choose(backups, name, services, self.tell)
            self.plan.backup, self.manifest = backup.id, backup.manifest
            self.tell(f"Restoring the backup {backup.id} of {backup.manifest['name']}.")
            self._take(backup, wanted)
            if not self.plan.records:
                raise BadInput(f"The backup {backup.id} has nothing of {', '.join(services) or 'these services'}.")
            choice.refuse_unfit(self.environment, self.manifest, self.plan.records)

            adoption = self._adoption(repository, backup, scratch)
            if services and adoption.replaced:
                raise BadInput(
                    f"{', '.join(services)} needs the backup's secrets, and the other services their own.\n"
                    "  Restore all of the backup, or restore it into a new environment."
                )
            survey = self._ask_the_hosts(adoption)
            self._take(backup, survey.unfinished - {NAMESPACE})
            self.plan.recover_namespace(self.environment.topology, survey, backups)
            self._check(repository)

            self.empty = sorted(places.keys() - self.plan.records.keys() - survey.present - {NAMESPACE})
            self.plan.replaces = replaced = sorted(survey.live(backup.id) & self.plan.records.keys() - {NAMESPACE})
            if self.plan.namespace and survey.pools:
                self.tell(f"dmsctl rebuild {places[NAMESPACE].name} would keep the files that the backup lacks.")
            self._confirm([f"{places[store].name}: all changes to {what_is_in(store)}" for store in replaced])
            adoption.perform(self.tell)

    def _ask_the_hosts(self, adoption: Adoption) -> Survey:
        if not self.environment.id:
            return Survey({})
        if not adoption.ours.file.exists():
            adoption.perform(self.tell)  # a cloud's hosts cannot be asked without their keys
        return self._survey("survey", ["--check"])

    def _adoption(self, repository: Repository, backup: Backup, scratch: ExitStack) -> Adoption:
        theirs = SecretStore(self.source)
        if self.source.id != backup.environment or not theirs.file.exists():
            saved = Path(scratch.enter_context(tempfile.TemporaryDirectory(prefix="dmsctl-")))
            folder.unpack(repository, backup.manifest, theirs, saved)
            theirs = SecretStore(Environment(saved), theirs.key_file)
        own = self.environment.platform.backup
        return Adoption(
            SecretStore(self.environment), theirs, bool(own and own.repository == section_of(self.source).repository)
        )


def _stores_of(services: list[str], stores: Iterable[str]) -> set[str]:
    """The namespace is not among them: it is of use only with the blocks that it names."""
    known = sorted({STORES[store].service for store in stores})
    for service in (service for service in services if service not in known):
        raise BadInput(f"This environment has no service {service} with data.\n  {suggest(service, known)}")
    return {store for store in stores if not services or STORES[store].service in services} - {NAMESPACE}
