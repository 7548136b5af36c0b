"""restore and rebuild, from the first look at the backup to a platform that runs."""

import json
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ansible_collections.dms.platform.plugins.module_utils.backup.catalog import Backup, Record
from ansible_collections.dms.platform.plugins.module_utils.backup.restic import Repository
from dmsctl.backup import checking, choice, folder
from dmsctl.backup.adoption import Adoption
from dmsctl.backup.plan import Plan, Survey
from dmsctl.backup.stores import FILES, NAMESPACE, PARTS, STORES, hosts_by_store, stores_on
from dmsctl.backup.target import (
    backups_if_any,
    controllers_target,
    folder_of,
    is_own_host,
    on_the_controller,
    section_of,
)
from dmsctl.commands.output import in_utc
from dmsctl.environment import Environment
from dmsctl.errors import BadInput, Failure
from dmsctl.model.problems import suggest
from dmsctl.model.topology import Host
from dmsctl.playbook import Outcome
from dmsctl.prepare import releases_of
from dmsctl.secrets.store import SecretStore
from dmsctl.services import TABLE

Losses = Iterable[str]


def what_is_in(store: str) -> str:
    return "the files of the homes and collections" if store == FILES else TABLE[PARTS[store]].data or store


@dataclass
class Recovery:
    environment: Environment
    source: Environment
    """The environment whose file names the repository."""
    run: Callable[[str, Sequence[str]], Outcome]
    """Runs a playbook with these arguments, and raises its failures."""
    ask: Callable[[Losses], None]
    tell: Callable[[str], None]
    plan: Plan = field(default_factory=Plan)
    manifest: Record = field(default_factory=dict)
    empty: list[str] = field(default_factory=list)
    """The stores that have no data, and none in a backup."""

    def plan_restore(self, name: str | None, services: list[str]) -> None:
        places = hosts_by_store(self.environment.topology)
        known = sorted({STORES[store].service for store in places})
        for service in (service for service in services if service not in known):
            raise BadInput(f"This environment has no service {service} with data.\n  {suggest(service, known)}")
        with self._repository() as repository, ExitStack() as scratch:
            backups = choice.of_environment(backups_if_any(repository), self.source)
            backup = choice.choose(backups, name, services, self.tell)
            self.plan.backup, self.manifest = backup.id, backup.manifest
            self.tell(f"Restoring the backup {backup.id} of {backup.manifest['name']}.")
            wanted = {store for store in places if not services or STORES[store].service in services} - {NAMESPACE}
            self._take(backup, wanted)
            if not self.plan.records:
                raise BadInput(f"The backup {backup.id} has nothing of {', '.join(services or known)}.")
            choice.refuse_unfit(self.environment, self.manifest, self.plan.records)

            adoption = self._adoption(repository, backup, scratch)
            if self.environment.id and not SecretStore(self.environment).file.exists():
                adoption.perform(self.tell)  # a cloud's hosts cannot be asked without their keys
            survey = self._survey("survey", ["--check"]) if self.environment.id else Survey({})
            if services and adoption.replaced:
                raise BadInput(
                    f"{', '.join(services)} needs the backup's secrets, and the other services their own.\n"
                    "  Restore all of the backup, or restore it into a new environment."
                )
            self._take(backup, survey.unfinished - {NAMESPACE})
            self.plan.recover_namespace(self.environment.topology, survey, backups)
            self.empty = sorted(places.keys() - self.plan.records.keys() - survey.present - {NAMESPACE})
            self._check(repository)
            self.plan.replaces = sorted(survey.live(backup.id) & self.plan.records.keys() - {NAMESPACE})
            losses = [f"{places[store].name}: all changes to {what_is_in(store)}" for store in self.plan.replaces]
            if self.plan.namespace and survey.pools:
                self.tell(
                    f"dmsctl rebuild {places[NAMESPACE].name} would keep the files that are newer than the backup."
                )
            if losses := [*losses, *self._lost_names()]:
                self.ask(losses)
            adoption.perform(self.tell)

    def plan_rebuild(self, name: str) -> None:
        environment, host = self.environment, self.environment.topology.hosts[name]
        releases, places = releases_of(environment), hosts_by_store(environment.topology)
        for needed in {release for part in host.parts for release in TABLE[part].releases}:
            releases[needed].pin()
            releases[needed].packed()  # while the old server still has it
        if self._has_data_on_its_system_disk(host):
            saved = self._take_newest({store.name for store in stores_on(host)} - {FILES}, None)
            changes = {PARTS[store]: "all changes to " for store in saved}
            held = {part: data for part in host.parts if (data := TABLE[part].data)}
            self.ask(f"{name}, on its system disk: {changes.get(part, '')}{data}" for part, data in held.items())
        survey = self._survey("rebuild", [f"--extra-vars=dms_rebuilt={name} dms_restoring="])
        # With its blocks, HDFS has newer files than any backup.
        lost = (places.keys() - survey.present - ({FILES} if survey.pools else set())) | survey.unfinished
        self.empty = sorted(lost - self._take_newest(lost, survey) - {NAMESPACE})
        losses = [f"{places[store].name}: {what_is_in(store)}, of which there is no backup" for store in self.empty]
        if losses := [*losses, *self._lost_names()]:
            self.ask(losses)

    def _has_data_on_its_system_disk(self, host: Host) -> bool:
        if self.environment.platform.provider == "static" or not any(TABLE[part].data for part in host.parts):
            return False
        if not host.entry.volume:
            return True
        with suppress(Failure):  # it is rebuilt because something is wrong with it
            if found := self._survey("survey", ["--check", f"--limit={host.name}"]).hosts.get(host.name):
                return not found["on_a_volume"] and bool(found["present"] or found["pools"] or found["checkpoint"])
        return False

    def _take_newest(self, stores: set[str], survey: Survey | None) -> set[str]:
        """Plan to restore each from the newest backup that has it, whole or not, and return those that one has."""
        self.plan = Plan()
        with self._repository() if stores and self.environment.platform.backup else nullcontext() as repository:
            found = backups_if_any(repository) if repository else []
            for backup in (backups := [backup for backup in found if backup.environment == self.environment.id]):
                choice.refuse_newer(backup)
                self._take(backup, stores - {NAMESPACE} if survey else stores)
            if survey:
                self.plan.recover_namespace(self.environment.topology, survey, backups)
            if repository and self.plan.records:
                self.plan.backup = backups[-1].id
                self._check(repository)
        return set(self.plan.records)

    def perform(self, drill: bool = False) -> Outcome:
        with tempfile.TemporaryDirectory(prefix="dmsctl-") as scratch:  # a command line is public
            (plan := Path(scratch, "plan.json")).write_text(json.dumps(asdict(self.plan)))
            variables = {
                "dms_restoring": str(plan),
                "dms_namespace": self.plan.namespace,
                "dms_rewound": self.plan.rewound,
                "dms_stores": [PARTS[store] for store in self.plan.records],
                **({"dms_drill": True} if drill else {}),
            }
            outcome = self.run("restore", [f"--extra-vars={json.dumps(variables)}"])
        shutil.rmtree(self._copy, ignore_errors=True)
        return outcome

    @property
    def _copy(self) -> Path:
        return self.environment.scratch / "backup-copy"

    @contextmanager
    def _repository(self) -> Iterator[Repository]:
        self.plan.target = controllers_target(self.source)
        with on_the_controller(self.source, self.plan.target, "--no-lock", "--no-cache") as repository:
            yield repository

    def _take(self, backup: Backup, stores: Iterable[str]) -> None:
        self.plan.records |= {store: backup.records[store] for store in sorted(stores) if store in backup.records}

    def _survey(self, playbook: str, arguments: list[str]) -> Survey:
        return Survey(
            {event["host"]: event["survey"] for event in self.run(playbook, arguments).events if "survey" in event}
        )

    def _check(self, repository: Repository) -> None:
        in_reach = self.environment.platform.provider != "lab" or (
            self.source == self.environment and is_own_host(self.source)
        )
        if local := folder_of(self.source):
            self.plan.folder = str(local)
        if local or in_reach:
            checking.check(repository, self.plan)
        else:
            checking.copy_here(repository, self.plan, self._copy)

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

    def _lost_names(self) -> list[str]:
        if not self.plan.namespace:
            return []
        return [f"HDFS: the names of the files that were written after {in_utc(self.plan.namespace['time'])}"]
