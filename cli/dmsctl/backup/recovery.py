"""What a restore and a rebuild share: asking the hosts, checking the backup, and carrying out the plan."""

import json
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ansible_collections.dms.platform.plugins.module_utils.backup.catalog import Backup, Record
from ansible_collections.dms.platform.plugins.module_utils.backup.restic import Repository
from dmsctl.backup import checking
from dmsctl.backup.plan import Plan, Survey
from dmsctl.backup.stores import FILES, PARTS
from dmsctl.backup.target import (
    controllers_target,
    folder_of,
    is_own_host,
    on_the_controller,
)
from dmsctl.clock import in_utc
from dmsctl.environment import Environment
from dmsctl.playbook import Outcome
from dmsctl.services import TABLE


def what_is_in(store: str) -> str:
    return "the files of the homes and collections" if store == FILES else TABLE[PARTS[store]].data or store


@dataclass
class Recovery:
    environment: Environment
    source: Environment
    """The environment whose file names the repository."""
    run: Callable[[str, Sequence[str]], Outcome]
    """Runs a playbook with these arguments, and raises its failures."""
    ask: Callable[[Iterable[str]], None]
    tell: Callable[[str], None]
    plan: Plan = field(default_factory=Plan)
    manifest: Record = field(default_factory=dict)
    empty: list[str] = field(default_factory=list)
    """The stores that have no data, and none in a backup."""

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
        events = self.run(playbook, arguments).events
        return Survey({event["host"]: event["survey"] for event in events if "survey" in event})

    def _check(self, repository: Repository) -> None:
        is_sealed = self.environment.platform.provider == "lab"
        in_reach = not is_sealed or (self.source == self.environment and is_own_host(self.source))
        if local := folder_of(self.source):
            self.plan.folder = str(local)
        if local or in_reach:
            checking.check(repository, self.plan)
        else:
            checking.copy_here(repository, self.plan, self._copy)

    def _confirm(self, losses: list[str]) -> None:
        if namespace := self.plan.namespace:
            losses = [*losses, f"HDFS: the names of the files that were written after {in_utc(namespace['time'])}"]
        if losses:
            self.ask(losses)
