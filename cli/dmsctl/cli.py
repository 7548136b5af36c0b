"""The command line. Each command imports its work when it runs, so that --help and validate stay quick."""

import gc
import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from dmsctl import completion
from dmsctl.errors import Failure
lazy from dmsctl.ansible_process import start_early
lazy from dmsctl.environment import Environment, find_environment

# A traceback with local variables would show secrets.
app = typer.Typer(
    help="Builds and runs a research data platform from one file.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
secret = typer.Typer(help="List, read and set the environment's secrets.", no_args_is_help=True)

Env = Annotated[
    str | None,
    typer.Option(
        "--env",
        "-e",
        envvar="DMSCTL_ENV",
        help="A name under ./inventories, or a path.",
        autocompletion=completion.environments,
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]
Verbose = Annotated[
    int,
    typer.Option(
        "--verbose",
        "-v",
        count=True,
        metavar="",
        show_default=False,
        help="Show Ansible's output; up to -vvvv.",
    ),
]
Bundle = Annotated[
    Path | None, typer.Option("--bundle", help="Take all software from this bundle, and ask no registry.")
]
PlanOnly = Annotated[bool, typer.Option("--plan", help="Only show what it would do.")]
Limit = Annotated[
    str | None,
    typer.Option("--limit", "-l", help="Only these hosts, as an Ansible pattern.", autocompletion=completion.hosts),
]
SkipTags = Annotated[str | None, typer.Option(help="Not these roles.", autocompletion=completion.tags)]
Tags = Annotated[
    str | None,
    typer.Option("--tags", "-t", help="Only these roles, such as host,ckan.", autocompletion=completion.tags),
]
Host = Annotated[str, typer.Argument(help="A host's name.", autocompletion=completion.hosts)]
SecretName = Annotated[str, typer.Argument(help="Such as ckan/api-token.", autocompletion=completion.secrets)]


class Rotated(StrEnum):
    CERTIFICATES = "certificates"
    KEYTABS = "keytabs"
    PASSWORDS = "passwords"
    VAULT_KEY = "vault-key"


def _environment(name: str | None) -> Environment:
    return find_environment(name)


@app.command()
def init(
    name: Annotated[str, typer.Argument(help="The environment's name, or a path.")], as_json: Json = False
) -> None:
    """Write a commented file to start from."""
    from dmsctl.commands import files

    files.init(name, as_json)


@app.command()
def validate(env: Env = None, as_json: Json = False) -> None:
    """List every mistake in the file, offline."""
    from dmsctl.commands import files

    raise typer.Exit(files.validate(_environment(env), as_json))


@app.command()
def show(
    env: Env = None,
    flows: Annotated[bool, typer.Option("--flows", help="List the connections that firewalls must allow.")] = False,
    as_json: Json = False,
) -> None:
    """Print the environment with its defaults filled in."""
    from dmsctl.commands import files

    (files.show_flows if flows else files.show)(_environment(env), as_json)


@app.command()
def schema() -> None:
    """Print the JSON Schema of platform.yml, for editors."""
    from dmsctl import editor_schema

    print(editor_schema.SHIPPED.read_text(), end="")


@app.command()
def plan(
    env: Env = None,
    limit: Limit = None,
    tags: Tags = None,
    skip_tags: SkipTags = None,
    exit_code: Annotated[bool, typer.Option("--exit-code", help="Exit with 3 if there are changes.")] = False,
    as_json: Json = False,
    verbose: Verbose = 0,
) -> None:
    """Show what apply would change, and change nothing."""
    start_early(verbose)
    from dmsctl.commands import converge

    selected = converge.selection(limit, tags, skip_tags)
    raise typer.Exit(converge.plan(_environment(env), selected, exit_code, as_json, verbose))


@app.command()
def apply(
    env: Env = None,
    limit: Limit = None,
    tags: Tags = None,
    skip_tags: SkipTags = None,
    addresses_only: Annotated[
        bool, typer.Option("--addresses-only", help="Only reserve floating IPs, and print the DNS records to ask for.")
    ] = False,
    verify: Annotated[bool, typer.Option("--verify", help="Run the checks afterwards.")] = False,
    bundle: Bundle = None,
    as_json: Json = False,
    verbose: Verbose = 0,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="For scripts; apply loses no data, so it never asks.")
    ] = False,
) -> None:
    """Build the platform, or bring it back to what the file says."""
    start_early(verbose)
    from dmsctl import editor_schema
    from dmsctl.bundle import using
    from dmsctl.commands import converge

    if addresses_only:
        return converge.reserve_addresses(_environment(env), as_json, verbose)
    with using(environment := _environment(env), bundle):
        code = converge.apply(environment, converge.selection(limit, tags, skip_tags), verify, as_json, verbose)
    editor_schema.refresh(environment)
    raise typer.Exit(code)


@app.command("bundle")
def bundle_(
    file: Annotated[Path | None, typer.Argument(help="Where to write it.", show_default="./NAME.bundle.tar")] = None,
    env: Env = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="The same as FILE.")] = None,
    lab: Annotated[bool, typer.Option("--lab", help="Add the lab's image, for drills of another provider.")] = False,
    as_json: Json = False,
    verbose: Verbose = 0,
) -> None:
    """Write all the software that the environment needs to one file, for apply and restore with no registry."""
    from dmsctl.commands import bundle

    if file and output:
        raise typer.BadParameter("Give FILE or --output, not both.")
    bundle.bundle(_environment(env), file or output, lab, as_json, verbose)


@app.command()
def verify(env: Env = None, as_json: Json = False, verbose: Verbose = 0) -> None:
    """Use the live platform as a user does, and leave nothing behind."""
    from dmsctl.commands import checks

    raise typer.Exit(checks.verify(_environment(env), as_json, verbose))


@app.command()
def status(env: Env = None, as_json: Json = False, verbose: Verbose = 0) -> None:
    """Show each service's health. Exits 1 if one is unhealthy."""
    start_early(verbose)
    from dmsctl.commands import health

    raise typer.Exit(health.status(_environment(env), as_json, verbose))


@app.command()
def ssh(
    host: Host,
    command: Annotated[
        list[str] | None, typer.Argument(help="After --: a program and its arguments, or one shell line.")
    ] = None,
    env: Env = None,
) -> None:
    """Be root on a host."""
    from dmsctl.commands import remote

    remote.ssh(_environment(env), host, command or [])


@app.command()
def logs(
    service: Annotated[
        str,
        typer.Argument(help="A service, a part or a unit, as status lists them.", autocompletion=completion.services),
    ],
    env: Env = None,
    host: Annotated[str | None, typer.Option(help="Only this host.", autocompletion=completion.hosts)] = None,
    lines: Annotated[int, typer.Option("--lines", "-n", min=0, help="How many from each host.")] = 100,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Keep printing new lines.")] = False,
) -> None:
    """Print a service's log."""
    from dmsctl.commands import remote

    raise typer.Exit(remote.logs(_environment(env), service, host, lines, follow))


@app.command("exec")
def exec_(
    command: Annotated[list[str], typer.Argument(help="After --: a program and its arguments.")],
    env: Env = None,
) -> None:
    """Run a local program with the environment's names, CA and Kerberos realm."""
    from dmsctl import local_shell

    local_shell.replace_process(_environment(env), command)


@app.command()
def restart(
    service: Annotated[
        str | None,
        typer.Argument(
            help="A service, a part or a unit, as status lists them.",
            autocompletion=completion.services,
            show_default="all",
        ),
    ] = None,
    env: Env = None,
    hosts: Annotated[
        list[str] | None,
        typer.Option("--host", help="Only this host; can be repeated.", autocompletion=completion.hosts),
    ] = None,
    reboot: Annotated[bool, typer.Option("--reboot", help="Reboot the hosts that run it.")] = False,
    plan_only: PlanOnly = False,
    yes: Yes = False,
    as_json: Json = False,
    verbose: Verbose = 0,
) -> None:
    """Restart services one host at a time, each healthy again before the next."""
    from dmsctl.commands import restart

    restart.restart(_environment(env), service, hosts or [], reboot, plan_only, yes, as_json, verbose)


@app.command()
def rotate(
    what: Rotated,
    env: Env = None,
    plan_only: PlanOnly = False,
    yes: Yes = False,
    as_json: Json = False,
    verbose: Verbose = 0,
) -> None:
    """Replace one kind of secret, and change nothing else."""
    from dmsctl.commands import rotate

    rotate.rotate(_environment(env), what.value, plan_only, yes, as_json, verbose)


@app.command()
def upgrade(
    env: Env = None,
    finalize: Annotated[bool, typer.Option("--finalize", help="Give up the way back from an upgrade of HDFS.")] = False,
    back: Annotated[
        bool, typer.Option("--back", help="Return to the Hadoop from before an upgrade that is not finalized.")
    ] = False,
    backup: Annotated[bool, typer.Option(help="Back up first.")] = True,
    bundle: Bundle = None,
    plan_only: PlanOnly = False,
    yes: Yes = False,
    as_json: Json = False,
    verbose: Verbose = 0,
) -> None:
    """Back up, change to the versions that the file names, migrate the data, and verify."""
    from dmsctl.bundle import using
    from dmsctl.commands import upgrade

    if finalize and back:
        raise typer.BadParameter("Give --finalize or --back, not both.")
    if finalize:
        return upgrade.finalize(_environment(env), plan_only, yes, as_json, verbose)
    with using(environment := _environment(env), bundle):
        code = upgrade.upgrade(environment, back, backup, plan_only, yes, as_json, verbose)
    raise typer.Exit(code)


@app.command()
def balance(
    env: Env = None,
    threshold: Annotated[
        int, typer.Option(min=1, max=100, help="How far a disk may be from the average, in percent of its size.")
    ] = 10,
    plan_only: PlanOnly = False,
    as_json: Json = False,
    verbose: Verbose = 0,
) -> None:
    """Move HDFS's blocks until the DataNodes' disks are about equally full."""
    from dmsctl.commands import balance

    balance.balance(_environment(env), threshold, plan_only, as_json, verbose)


@app.command()
def leaver(
    name: Annotated[str, typer.Argument(help="The person's account.", autocompletion=completion.users)],
    env: Env = None,
    export: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Write their home and datasets there.")] = None,
    hand_over: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Give their files and datasets to NAME.", autocompletion=completion.users),
    ] = None,
    erase: Annotated[
        bool, typer.Option("--erase", help="Delete their home, unpublished datasets and details.")
    ] = False,
    plan_only: PlanOnly = False,
    yes: Yes = False,
    as_json: Json = False,
    verbose: Verbose = 0,
) -> None:
    """Export, hand over or erase what a person leaves behind."""
    from dmsctl.commands import leaver

    if (hand_over is not None and erase) or not (export or hand_over or erase):
        raise typer.BadParameter("Give --hand-over or --erase, --export, or --export with one of those.")
    leaver.leaver(_environment(env), name, export, hand_over, erase, plan_only, yes, as_json, verbose)


@app.command()
def prune(
    env: Env = None,
    forget_unreachable: Annotated[
        bool, typer.Option("--forget-unreachable", help="Give up static hosts that no longer answer, as they are.")
    ] = False,
    yes: Yes = False,
    as_json: Json = False,
    verbose: Verbose = 0,
) -> None:
    """Delete the hosts and services that have left the file, and old releases."""
    from dmsctl.commands import removal

    removal.prune(_environment(env), forget_unreachable, yes, as_json, verbose)


@app.command()
def destroy(
    env: Env = None,
    keep_data: Annotated[bool, typer.Option("--keep-data", help="Keep the cloud's volumes and floating IPs.")] = False,
    break_lock: Annotated[
        bool, typer.Option("--break-lock", help="Go ahead although a run that died elsewhere holds the cloud's lock.")
    ] = False,
    yes: Yes = False,
    as_json: Json = False,
    verbose: Verbose = 0,
) -> None:
    """Remove all that this environment made. The folder and its secrets stay."""
    from dmsctl.commands import removal

    removal.destroy(_environment(env), keep_data, break_lock, yes, as_json, verbose)


@app.command()
def backup(
    env: Env = None,
    list_only: Annotated[bool, typer.Option("--list", help="Only show what the repository holds.")] = False,
    expire: Annotated[bool, typer.Option("--expire", help="Only delete the backups beyond backup.keep.")] = False,
    as_json: Json = False,
    verbose: Verbose = 0,
) -> None:
    """Back up all data now, while the platform serves."""
    from dmsctl.commands import backup

    if list_only:
        backup.list_backups(_environment(env), as_json)
    elif expire:
        backup.let_expire(_environment(env), as_json)
    else:
        backup.back_up(_environment(env), as_json, verbose)


@app.command()
def restore(
    name: Annotated[
        str | None, typer.Argument(metavar="[BACKUP]", help="Its ID, or the start of one. The newest by default.")
    ] = None,
    env: Env = None,
    services: Annotated[
        list[str] | None,
        typer.Option(
            "--service", "-s", help="Only this one; can be repeated.", autocompletion=completion.stored_services
        ),
    ] = None,
    source: Annotated[
        str | None,
        typer.Option(
            "--from", help="The environment whose backup it is, if not -e.", autocompletion=completion.environments
        ),
    ] = None,
    drill: Annotated[
        bool, typer.Option("--drill", help="Into a throw-away environment, which is then destroyed.")
    ] = False,
    folder: Annotated[Path | None, typer.Option(help="Only write the environment's folder, to this path.")] = None,
    repository: Annotated[
        str | None, typer.Option(help="With --folder: where the backup is, if no file says so.")
    ] = None,
    bundle: Bundle = None,
    yes: Yes = False,
    as_json: Json = False,
    verbose: Verbose = 0,
) -> None:
    """Build the platform around the data of a backup, and verify it."""
    from dmsctl.commands import recovery_report, restore, saved_folder

    if (repository and not folder) or (folder and (drill or services)):
        raise typer.BadParameter("--repository goes with --folder, and --drill and --service go without it.")
    if folder:
        return saved_folder.write(repository or _environment(source or env), name, folder, bundle, as_json)
    origin = _environment(source or env)
    if drill:
        report = restore.run_drill(origin, name, services or [], bundle, verbose)
    else:
        report = restore.restore(_environment(env), origin, name, services or [], bundle, yes, verbose)
    raise typer.Exit(recovery_report.show(report, as_json))


@app.command()
def rebuild(
    host: Host, env: Env = None, bundle: Bundle = None, yes: Yes = False, as_json: Json = False, verbose: Verbose = 0
) -> None:
    """Make a new server around a host's volume and address, and bring back what it has lost."""
    from dmsctl.commands import recovery_report, restore

    raise typer.Exit(recovery_report.show(restore.rebuild(_environment(env), host, bundle, yes, verbose), as_json))


@app.command()
def restic(arguments: Annotated[list[str], typer.Argument(help="After --: restic's own.")], env: Env = None) -> None:
    """Run restic on the environment's repository."""
    from dmsctl.commands import backup

    raise typer.Exit(backup.restic(_environment(env), arguments))


app.add_typer(secret, name="secret")


@secret.command("list")
def secret_list(env: Env = None, as_json: Json = False) -> None:
    """Print the secrets' names."""
    from dmsctl.commands import secrets

    secrets.list_names(_environment(env), as_json)


@secret.command("get")
def secret_get(name: SecretName, env: Env = None, as_json: Json = False) -> None:
    """Print one secret."""
    from dmsctl.commands import secrets

    secrets.get(_environment(env), name, as_json)


@secret.command("set")
def secret_set(name: SecretName, env: Env = None, as_json: Json = False) -> None:
    """Store standard input as a secret. The next apply puts it to use."""
    from dmsctl.commands import secrets

    secrets.set_from_input(_environment(env), name, as_json)


def main() -> None:
    # Nearly all that a command makes lives to its end, so the collector would look through it for nothing.
    gc.set_threshold(50_000)
    try:
        app()
    except (Failure, OSError) as error:
        if "--json" in sys.argv:
            print(json.dumps({"error": str(error)}))
        print(error, file=sys.stderr)
        sys.exit(getattr(error, "exit_code", 1))
    finally:
        gc.freeze()  # and once more on the way out
