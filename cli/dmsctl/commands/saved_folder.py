"""restore --folder: the environment's folder, from its key and its backup alone."""

import json
import os
import tempfile
from pathlib import Path

from ansible_collections.dms.platform.plugins.module_utils.backup.catalog import MANIFEST, newest_record
from dmsctl.backup import choice, folder
from dmsctl.backup.target import backups_if_any, controllers_target, on_the_controller
from dmsctl.bundle import using
from dmsctl.commands.output import in_utc, print_json, results
from dmsctl.environment import FILE_NAME, Environment
from dmsctl.errors import BadInput
from dmsctl.model.problems import InvalidFile
from dmsctl.secrets.store import KEY_VARIABLE, SecretStore


def write(source: Environment | str, name: str | None, into: Path, bundle: Path | None, as_json: bool) -> None:
    """`source` is an environment that names the repository, or the repository itself."""
    if into.exists() and any(into.iterdir()):
        raise BadInput(f"{into} is not empty.\n  Name a new folder.")
    with tempfile.TemporaryDirectory(prefix="dmsctl-") as scratch:
        if isinstance(source, str):
            source = _stand_in(source, Path(scratch))
        with using(source, bundle), on_the_controller(source, controllers_target(source), "--no-lock") as repository:
            backups = choice.of_environment(backups_if_any(repository), source)
            for backup in (named := [backup for backup in backups if backup.id.startswith(name or "")]):
                choice.refuse_newer(backup)
            if not (manifest := newest_record(named, MANIFEST)):
                raise BadInput("No such backup has the environment's folder.")
            folder.unpack(repository, manifest, SecretStore(source), into)
    if as_json:
        print_json({"written": str(into), "time": in_utc(manifest["time"])})
    else:
        results.print(f"Wrote the folder of {manifest['name']} to {into}, as it was at {in_utc(manifest['time'])}.")


def _stand_in(repository: str, scratch: Path) -> Environment:
    if not os.environ.get(KEY_VARIABLE):
        raise BadInput(f"--repository needs the environment's key.\n  Point {KEY_VARIABLE} at it.")
    hosts = {"none": {"address": "192.0.2.1"}}
    file = {"provider": "static", "domain": "none.invalid", "hosts": hosts, "backup": {"repository": repository}}
    (scratch / FILE_NAME).write_text(json.dumps(file, ensure_ascii=False))
    try:
        (environment := Environment(scratch)).topology  # noqa: B018
    except InvalidFile as invalid:
        problems = "\n".join(f"{problem.message}\n  {problem.advice}" for problem in invalid.problems)
        raise BadInput(f"{problems}\n  DMSCTL_SET can give further keys of backup.") from None
    return environment
