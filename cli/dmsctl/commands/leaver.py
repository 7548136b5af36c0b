"""leaver: export, hand over or erase what a person leaves behind."""

import io
import json
import os
import re
import shlex
import subprocess
import tarfile
from collections.abc import Iterator
from pathlib import Path

from dmsctl import host_programs
from dmsctl.access import access_to
from dmsctl.commands.output import confirm, counted, messages, print_changes, print_json, results
from dmsctl.commands.progress import run_to_the_end
from dmsctl.environment import Environment
from dmsctl.errors import BadInput, Failure
from dmsctl.model.values import format_size
from dmsctl.people import SUBJECT_PREFIX, VERIFIER

_EXPORTER = "plugins/module_utils/leavers_files.py"
# The program comes on standard input, so that an export changes nothing on the host.
_RUN_EXPORTER = """set -e; folder=$(mktemp -d); trap 'rm -r "$folder"' EXIT; cd "$folder"; tar -x; python3 -Bm {}"""


def leaver(
    environment: Environment,
    name: str,
    folder: Path | None,
    heir: str | None,
    erase: bool,
    plan_only: bool,
    yes: bool,
    as_json: bool,
    verbosity: int,
) -> None:
    """The export comes first, and nothing is changed unless it is whole."""
    _refuse_unfit(environment, name, heir, folder)
    settles = bool(heir or erase)
    given = {
        "dms_leaver": name,
        **({"dms_heir": heir} if heir else {}),
        **({} if settles else {"dms_only_looks": True}),
    }
    arguments = [f"--extra-vars={json.dumps(given)}"]
    changes = run_to_the_end(environment, "leaver", ["--check", *arguments], verbosity).changes
    losses = [change["resource"] for change in changes if change["action"] == "delete"]
    if losses and not plan_only:
        confirm(losses, yes)
    written = list(_export(environment, name, folder)) if folder and not plan_only else []
    if settles and not plan_only:
        changes = run_to_the_end(environment, "leaver", arguments, verbosity).changes
    if as_json:
        print_json({"changes": changes, "written": [*map(str, written)]})
        return
    print_changes(changes)
    for file in written:
        results.print(f"Wrote {file}, {format_size(file.stat().st_size)}.")
    if settles:
        results.print(f"leaver {'would make' if plan_only else 'made'} {counted(len(changes), 'change')}.")


def _refuse_unfit(environment: Environment, name: str, heir: str | None, folder: Path | None) -> None:
    if "keycloak" not in environment.topology.services:
        raise BadInput("This environment has no accounts.")
    for given in (name, heir):
        if given is not None and (given == VERIFIER or not re.fullmatch("[a-z][a-z0-9_-]{1,31}", given)):
            raise BadInput(f"{given!r} is not the name of a person's account.")
    if folder and folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise BadInput(f"{folder} is there already.\n  Name a new folder, or an empty one.")


def _export(environment: Environment, name: str, folder: Path) -> Iterator[Path]:
    topology = environment.topology
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for host in topology.running("hdfs-cluster"):
        module = "dms." + _EXPORTER.removesuffix(".py").replace("/", ".")
        words = shlex.join([module, f"/user/{name}", f"hdfs/{host.fqdn}", *topology.namenode_urls])
        yield _fetch(environment, host.name, _RUN_EXPORTER.format(words), _exporter(), folder / "home.tar")
    for host in topology.running("ckan"):
        command = shlex.join(["ckan", "dms-leaver", "export", SUBJECT_PREFIX, name])
        yield _fetch(environment, host.name, f"cd /; {command}", b"", folder / "ckan.tar")


def _exporter() -> bytes:
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        for path, text in host_programs.sources_of(_EXPORTER).items():
            member = tarfile.TarInfo(path)
            member.size = len(content := text.encode())
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def _fetch(environment: Environment, host: str, command: str, given: bytes, file: Path) -> Path:
    messages.print(f"Writing {file}.")
    (draft := file.with_suffix(".partial")).touch(0o600)
    try:
        with draft.open("wb") as target:
            ssh = access_to(environment).root_command(host, command)
            done = subprocess.run(ssh, input=given, stdout=target, stderr=subprocess.PIPE)
            os.fsync(target.fileno())  # the original may be about to go
        if done.returncode:
            raise Failure(
                f"{host} could not export, so nothing was changed:\n{done.stderr.decode(errors='replace')[-2000:]}"
            )
        return draft.rename(file)
    finally:
        draft.unlink(missing_ok=True)
