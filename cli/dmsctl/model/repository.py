"""The value that says where backups go, in restic's own notation."""

import re
from typing import Annotated

from pydantic import AfterValidator

from dmsctl.model.problems import Refused
from dmsctl.model.values import Line

_SERVER, _PORT, _USER = r"(?P<server>[A-Za-z0-9][A-Za-z0-9.-]*)", r"(:[0-9]{1,5})?", r"[A-Za-z0-9_][A-Za-z0-9._-]*"
_FORMS = {
    "folder": ([r"~?/.+"], "/mnt/backup/dms"),
    "s3": ([rf"s3:(https?://)?{_SERVER}{_PORT}/[^/\s]\S*"], "s3:https://SERVER/BUCKET"),
    "swift": ([r"swift:[^:/\s]+:/\S*"], "swift:CONTAINER:/"),
    "sftp": ([rf"sftp:{_USER}@{_SERVER}:.+", rf"sftp://{_USER}@{_SERVER}{_PORT}/.+"], "sftp:USER@SERVER:/PATH"),
    "rest": ([rf"rest:https://{_SERVER}{_PORT}(/\S*)?"], "rest:https://SERVER/PATH"),
}

LOGINS = {
    "folder": {},
    "s3": {"AWS_ACCESS_KEY_ID": "backup/access-key", "AWS_SECRET_ACCESS_KEY": "backup/secret-key"},
    "swift": {
        "OS_APPLICATION_CREDENTIAL_ID": "backup/credential-id",
        "OS_APPLICATION_CREDENTIAL_SECRET": "backup/credential-secret",
    },
    "sftp": {"DMSCTL_BACKUP_SSH_KEY": "backup/ssh-key"},
    "rest": {"RESTIC_REST_USERNAME": "backup/user", "RESTIC_REST_PASSWORD": "backup/user-password"},
}
"""For each kind: the secrets that it signs in with, by the variables that hold them."""


def kind_of(repository: str) -> str:
    return scheme if (scheme := repository.partition(":")[0]) in _FORMS else "folder"


def _match(repository: str) -> re.Match[str] | None:
    return next(filter(None, (re.fullmatch(form, repository) for form in _FORMS[kind_of(repository)][0])), None)


def server_of(repository: str) -> str | None:
    return match.groupdict().get("server") if (match := _match(repository)) else None


def _checked(text: str) -> str:
    if not _match(text := text.strip()):  # the text is not quoted, since it may hold a password
        kind = kind_of(text)
        examples = [example for name, (_, example) in _FORMS.items() if kind in (name, "folder")]
        raise Refused("is not a place for backups", f"Write it like {' or '.join(examples)}, with no password in it.")
    return text


RepositoryPlace = Annotated[Line, AfterValidator(_checked)]
