"""What all rotations share. Each is a row of steps: change the secrets, then let site.yml spread them.

Every step leaves secrets that are complete in themselves, so a plain apply is safe at any point.
"""

import hashlib
import json
import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, NamedTuple

from ansible_collections.dms.platform.plugins.module_utils.backup import state
from dmsctl.backup import folder
from dmsctl.environment import Environment
from dmsctl.errors import BadInput, NotBuilt
from dmsctl.model.load import OVERRIDES
from dmsctl.playbook import CONTROLLER, Outcome
from dmsctl.secrets.store import ROTATION_VARIABLE, SecretStore, encrypted
from dmsctl.secrets.unfinished import NOTE, Unfinished

Values = dict[str, str]
Change = dict[str, str]

EVERYTHING = "all"
_NAMED_CHANGES = 5


class Step(NamedTuple):
    change: Callable[[Values, Unfinished], None]
    tags: str | None = EVERYTHING
    """Of the run that spreads it. With none, no host is concerned."""


@dataclass
class Rotation:
    environment: Environment
    run: Callable[[Sequence[str]], Outcome]
    """Runs site.yml with these arguments, and raises its failures."""
    tell: Callable[[str], None]

    what: ClassVar[str]

    def steps(self) -> list[Step]:
        """The first one's tags cover those of the others."""
        raise NotImplementedError

    def notes(self) -> list[str]:
        """What the operator should know beforehand, besides restarts."""
        return []

    def refuse_unfit(self, values: Values) -> None:
        if "ca/key" not in values:
            raise NotBuilt("rotate", self.environment.handle)

    def conclude(self, values: Values, rotation: Unfinished, last: Outcome) -> None:
        """Every host has the new secrets now."""

    @property
    def store(self) -> SecretStore:
        return SecretStore(self.environment)

    @property
    def backup_tags(self) -> str | None:
        """Of the run that renews the hosts' copy of the secrets, which goes into the backups."""
        return "backup" if self.environment.topology.backup_leader and "ca/key" in self.store.read() else None

    def plan(self) -> list[Change]:
        """Return what is still to change, or refuse. It writes nothing."""
        before, steps = self.store.read(), self.steps()
        if (begun := Unfinished.among(before)) and begun.what != self.what:
            raise BadInput(
                f"The rotation of {begun.what} has not ended.\n"
                f"  Finish it first: dmsctl rotate {begun.what} -e {self.environment.handle}"
            )
        self.refuse_unfit(before)
        # Hosts that are half way differ from the secrets in any case, so then only the inputs can tell.
        if not (begun and begun.inputs == self._inputs(before)):
            self._refuse_pending(self._check(before, steps[0].tags))
        values, rotation = _without_note(before), begun or Unfinished(self.what)
        for step in steps[begun.step + 1 if begun else 0 :]:
            step.change(values, rotation)
        return _renewed(before, values) + self._check(values, steps[0].tags)

    def perform(self) -> list[Change]:
        before, steps, outcomes = self.store.read(), self.steps(), []
        begun = Unfinished.among(before)
        for number in range(begun.step if begun else 0, len(steps)):
            self.enter(number)
            outcomes.append(self._spread(steps[number].tags))
        with self.store.edit(self.tell) as values:
            rotation = Unfinished.among(values)
            assert rotation
            self.conclude(values, rotation, outcomes[-1])
            del values[NOTE]
        outcomes.append(self._spread(self.backup_tags))
        made = _renewed(before, values) + [change for outcome in outcomes for change in outcome.changes]
        return list({tuple(change.values()): change for change in made}.values())

    def enter(self, number: int, new_key: bytes | None = None) -> None:
        with self.store.edit(self.tell, new_key) as values:
            rotation = Unfinished.among(values) or Unfinished(self.what, step=-1)
            if rotation.step < number:
                self.steps()[number].change(values, rotation)
            rotation.step, rotation.inputs = number, self._inputs(values)
            values[NOTE] = str(rotation)

    def _spread(self, tags: str | None) -> Outcome:
        with _reading(self.store.file):
            return self.run([f"--tags={tags}"]) if tags else Outcome()

    def _check(self, values: Values, tags: str | None) -> list[Change]:
        if not tags:
            return []
        with tempfile.NamedTemporaryFile(prefix="dmsctl-", buffering=0) as planned:
            planned.write(encrypted(self.store.key(), values))
            with _reading(Path(planned.name)):
                return self.run(["--check", f"--tags={tags}"]).changes

    def _refuse_pending(self, changes: list[Change]) -> None:
        # The backups' copy of the folder follows every edit, even of a comment.
        if pending := [change for change in changes if change["resource"] != str(state.FOLDER)]:
            lines = [f"    {change['host']}: {change['action']} {change['resource']}" for change in pending]
            if len(lines) > _NAMED_CHANGES:
                lines[_NAMED_CHANGES:] = [f"    and {len(lines) - _NAMED_CHANGES} more"]
            raise BadInput(
                "The platform is not as its folder describes it, and a rotation changes nothing else:\n"
                + "\n".join(lines)
                + f"\n  Run this first, and then rotate again: dmsctl apply -e {self.environment.handle}"
            )

    def _inputs(self, values: Values) -> str:
        top = self.environment.folder.resolve()
        files = {
            str(file.relative_to(top)): hashlib.sha256(file.read_bytes()).hexdigest()
            for file in folder.contents(self.environment)[0]
            if file != top / self.store.file.name
        }
        inputs = [files, _without_note(values), os.environ.get(OVERRIDES)]
        return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()


def _without_note(values: Values) -> Values:
    return {name: value for name, value in values.items() if name != NOTE}


def _renewed(before: Values, after: Values) -> list[Change]:
    names = sorted(name for name, value in after.items() if before.get(name) != value)
    return [{"host": CONTROLLER, "resource": f"secret {name}", "action": "update"} for name in names]


@contextmanager
def _reading(vault: Path) -> Iterator[None]:
    os.environ[ROTATION_VARIABLE] = str(vault.absolute())
    try:
        yield
    finally:
        del os.environ[ROTATION_VARIABLE]
