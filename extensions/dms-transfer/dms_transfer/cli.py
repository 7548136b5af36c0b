"""The commands. Exit codes: 0 done, 1 failed, 2 bad input."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from dms_transfer import following, logins, output, reference, sign_in
from dms_transfer.errors import BadInput, Failure
from dms_transfer.following import path_of
from dms_transfer.output import Transfer, result
from dms_transfer.service import Service

_STYLE: dict[str, Any] = {"rich_markup_mode": None, "context_settings": {"help_option_names": ["-h", "--help"]}}
app = typer.Typer(
    help="Moves data between HDFS, CKAN, HPC clusters, the web and this machine.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    **_STYLE,
)
credentials = typer.Typer(help="Your logins for clusters and servers, which are kept in Vault.", **_STYLE)
app.add_typer(credentials, name="credentials")

Json = Annotated[bool, Option("--json", help="Print one JSON document.")]
Wait = Annotated[bool, Option("--wait", help="Show progress, and return when it has ended.")]
Id = Annotated[str, Argument(metavar="ID")]
Place = Annotated[str, Argument(help="A cluster's name, or a server such as sftp://example.org or s3://bucket.")]


def _report(transfer: Transfer, as_json: bool, is_new: bool = False) -> None:
    only_id = is_new and transfer["state"] not in following.ENDED
    result(transfer, as_json, *([transfer["id"]] if only_id else output.summary(transfer)))
    raise typer.Exit(int(transfer["state"] in ("failed", "cancelled")))


@app.command()
def login(
    user: Annotated[str | None, Argument(help="Sign in with this user's password, and not in a browser.")] = None,
    url: Annotated[str | None, Option(help="The platform's NiFi. It is remembered.")] = None,
    ca: Annotated[Path | None, Option(help="The platform's ca.crt, if this machine does not trust it.")] = None,
    password_stdin: Annotated[bool, Option("--password-stdin", help="Read the password from standard input.")] = False,
    as_json: Json = False,
) -> None:
    """Sign in."""
    service = Service(url, ca)
    if password_stdin and not user:
        raise BadInput("--password-stdin needs a user's name.")
    if user:
        user = sign_in.with_password(service, user, logins.secret("password", password_stdin))
    else:
        user = sign_in.in_a_browser(service, output.tell)
    result({"user": user, "url": service.url}, as_json, f"You are signed in as {user} at {service.url}.")


@app.command()
def logout(as_json: Json = False) -> None:
    """End the login. Transfers go on."""
    (service := Service()).sign_out()
    result({"url": service.url}, as_json, f"You are signed out at {service.url}.")


@app.command()
def token(as_json: Json = False) -> None:
    """Print a bearer token for the HDFS gateway and CKAN's API."""
    result({"token": (text := Service().token())}, as_json, text)


@app.command()
def copy(
    places: Annotated[list[str], Argument(metavar="SOURCE TARGET")], wait: Wait = False, as_json: Json = False
) -> None:
    """Copy a file, a folder's contents, or what a pattern matches.

    \b
    Either side:  hdfs:/path  ckan:dataset[/resource]  hpc:cluster/path  ./path
    Sources:      https://  ftp://  sftp://  s3://  source:name/path

    It prints the transfer's ID, and the platform goes on alone. With a local path, it stays until the end.
    """
    if len(places) != 2:
        raise BadInput("Give one source and one target. Put quotes around a pattern, or a name with a space.")
    _report(following.copy(Service(), places[0], places[1], wait), as_json, is_new=True)


@app.command("list")
def list_transfers(as_json: Json = False) -> None:
    """List your transfers, oldest first."""
    answer = Service().ask("GET", "transfers")
    rows = [
        (one["id"], one["state"], output.files_of(one), output.size_of(one["bytes_done"]), one["source"], one["target"])
        for one in answer["transfers"]
    ]
    stuck = (f"{one['id']}: {one['cause']}" for one in answer["transfers"] if one["cause"] and not one["finished"])
    result(answer, as_json, *output.table(("ID", "STATE", "FILES", "MOVED", "SOURCE", "TARGET"), rows), *stuck)


@app.command()
def status(
    id: Id,
    wait: Wait = False,
    files: Annotated[bool, Option("--files", help="List the finished files with their SHA-256.")] = False,
    as_json: Json = False,
) -> None:
    """Show one transfer. The exit code is 1 if it has failed or was cancelled."""
    transfer = (service := Service()).ask("GET", path_of(id))
    transfer = following.follow(service, transfer) if wait else transfer
    if not files:
        _report(transfer, as_json)
    answer = service.ask("GET", f"{path_of(id)}/files")
    result(answer, as_json, *(f"{file['sha256'] or 'linked'}  {file['target']}" for file in answer["files"]))


@app.command()
def cancel(id: Id, as_json: Json = False) -> None:
    """End a transfer. Finished files stay, and unfinished ones are removed."""
    transfer = Service().ask("POST", f"{path_of(id)}/cancel")
    result(transfer, as_json, *output.summary(transfer))


@app.command()
def resume(id: Id, as_json: Json = False) -> None:
    """Try a paused transfer again, with the login that you have stored."""
    _report(Service().ask("POST", f"{path_of(id)}/resume"), as_json)


@app.command()
def places(as_json: Json = False) -> None:
    """List the clusters and sources that the operator has named."""
    answer = Service().ask("GET", "places")
    rows = [(f"hpc:{name}", entry["host"]) for name, entry in answer["clusters"].items()]
    rows += [(f"source:{name}", url) for name, url in answer["sources"].items()]
    result(answer, as_json, *output.table(("PLACE", "SERVER"), rows))


@credentials.callback(invoke_without_command=True)
def _list_by_default(context: typer.Context, as_json: Json = False) -> None:
    if not context.invoked_subcommand:
        list_logins(as_json)


def _show_logins(document: Any, found: list[Any], as_json: bool) -> None:
    rows = [(one["name"], one.get("user", ""), ", ".join(one["has"]), one["expires"] or "") for one in found]
    result(document, as_json, *output.table(("FOR", "USER", "HAS", "EXPIRES"), rows))


@credentials.command("list")
def list_logins(as_json: Json = False) -> None:
    """List them, without their secrets."""
    answer = Service().ask("GET", "credentials")
    _show_logins(answer, answer["credentials"], as_json)


@credentials.command("set")
def set_login(
    place: Place,
    user: Annotated[str | None, Option("--user", "-u", help="Your name there, or an S3 access key's ID.")] = None,
    key: Annotated[Path | None, Option("--key", "-k", help="Your private SSH key.")] = None,
    certificate: Annotated[Path | None, Option(help="Its SSH certificate, if that is not KEY-cert.pub.")] = None,
    passphrase_stdin: Annotated[bool, Option("--passphrase-stdin", help="Read the key's passphrase.")] = False,
    password_stdin: Annotated[bool, Option("--password-stdin", help="Read a password, or an S3 secret key.")] = False,
    token_stdin: Annotated[bool, Option("--token-stdin", help="Read a bearer token.")] = False,
    jump_user: Annotated[str | None, Option(help="Your name on the jump host, if it is another.")] = None,
    host_key: Annotated[str | None, Option(help="An SFTP server's public key.")] = None,
    endpoint: Annotated[str | None, Option(help="Where a bucket is, if not on AWS.")] = None,
    region: Annotated[str | None, Option(help="A bucket's region.")] = None,
    as_json: Json = False,
) -> None:
    """Store or renew one. What you leave out stays as it is, and transfers that waited for it go on."""
    texts = {"user": user, "jump_user": jump_user, "host_key": host_key, "endpoint": endpoint, "region": region}
    piped = {"passphrase": passphrase_stdin, "password": password_stdin, "token": token_stdin}
    given = {name: text.strip() for name, text in texts.items() if text is not None} | logins.key_files(
        key, certificate
    )
    given |= {name: logins.secret(name, from_input=True) for name, wanted in piped.items() if wanted}
    if not given:
        raise BadInput("Give something to store, such as --user and --key.")
    answer = logins.keep(Service(), place, given)
    _show_logins(answer, [answer], as_json)


@credentials.command("remove")
def remove_login(place: Place, as_json: Json = False) -> None:
    """Remove one for good."""
    result(Service().ask("DELETE", logins.path_of(place)), as_json, f"Your login for {place} is removed.")


def _add_reference_command(name: str, summary: str, to_cluster: bool) -> None:
    @app.command(name, help=summary)
    def command(
        source: Annotated[str, Option("--source", "-s", help="A file or a folder.")],
        host: Annotated[str, Option("--host", "-H", help="The cluster's login host, or its name.")],
        target: Annotated[str, Option("--target", "-t", help="The folder to copy into; by default, your home.")] = "",
        recursive: Annotated[bool, Option("--recursive", "-R", help="Also copy the folders in the source.")] = False,
        port: Annotated[int | None, Option("--port", "-z")] = None,
        user: Annotated[str | None, Option("--user", "-u", help="Your name there. It is stored.")] = None,
        key: Annotated[Path | None, Option("--key", "-k", help="Your private key. It is stored, in Vault.")] = None,
        wait: Wait = False,
        as_json: Json = False,
    ) -> None:
        known = (service := Service()).ask("GET", "places")
        cluster = reference.cluster_at(known["clusters"], host, port)
        if given := {**({"user": user} if user else {}), **logins.key_files(key, None)}:
            logins.keep(service, cluster, given)
        source, target = reference.places(source, target, known["user"], cluster, to_cluster)
        options = {} if recursive else {"depth": "1"}
        _report(following.copy(service, source, target, wait, **options), as_json, is_new=True)


_add_reference_command("hdfs2hpc", "Copy from HDFS to a cluster, with data-transfer-cli's flags.", to_cluster=True)
_add_reference_command("hpc2hdfs", "Copy from a cluster to HDFS, with data-transfer-cli's flags.", to_cluster=False)


@app.command("check-status")
def check_status(id: Annotated[str, Option("--id", "-i")], wait: Wait = False, as_json: Json = False) -> None:
    """As status."""
    status(id, wait, False, as_json)


@app.command()
def cleanup(id: Annotated[str, Option("--id", "-i")], as_json: Json = False) -> None:
    """Cancel a transfer if it has not ended, and take it off your list. Finished files stay."""
    result(Service().ask("DELETE", path_of(id)), as_json, f"{id} is off your list.")


def main() -> None:
    try:
        app()
    except (Failure, OSError) as error:
        if "--json" in sys.argv:
            print(json.dumps({"error": str(error)}))
        output.tell(str(error))
        sys.exit(getattr(error, "exit_code", 1))
