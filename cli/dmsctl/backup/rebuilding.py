"""A new server for one host, and a plan for whatever turns out to be lost."""

from contextlib import nullcontext, suppress

from dmsctl.backup import choice
from dmsctl.backup.plan import Plan, Survey
from dmsctl.backup.recovery import Recovery, what_is_in
from dmsctl.backup.stores import FILES, NAMESPACE, PARTS, hosts_by_store
from dmsctl.backup.target import (
    backups_if_any,
)
from dmsctl.errors import Failure
from dmsctl.model.topology import Host
from dmsctl.prepare import releases_of
from dmsctl.services import TABLE


class Rebuild(Recovery):
    def replace_server(self, name: str) -> None:
        environment, host = self.environment, self.environment.topology.hosts[name]
        releases, places = releases_of(environment), hosts_by_store(environment.topology)
        for needed in {release for part in host.parts for release in TABLE[part].releases}:
            releases[needed].pin()
            releases[needed].packed()  # while the old server still has it
        if self._has_data_on_its_system_disk(host):
            saved = self._take_newest({store.name for store in host.stores} - {FILES}, None)
            changes = {PARTS[store]: "all changes to " for store in saved}
            held = {part: data for part in host.parts if (data := TABLE[part].data)}
            self.ask(f"{name}, on its system disk: {changes.get(part, '')}{data}" for part, data in held.items())
        survey = self._survey("rebuild", [f"--extra-vars=dms_rebuilt={name} dms_restoring="])
        # With its blocks, HDFS has newer files than any backup.
        lost = (places.keys() - survey.present - ({FILES} if survey.pools else set())) | survey.unfinished
        self.empty = sorted(lost - self._take_newest(lost, survey) - {NAMESPACE})
        self._confirm([f"{places[store].name}: {what_is_in(store)}, with no backup" for store in self.empty])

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
