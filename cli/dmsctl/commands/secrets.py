"""secret list, get and set."""

import getpass
import re
import sys

from dmsctl.commands.output import notify, print_json, results
from dmsctl.environment import Environment
from dmsctl.errors import BadInput
from dmsctl.model.problems import nearest
from dmsctl.model.values import SECRET_NAME
from dmsctl.secrets.store import SecretStore
lazy from dmsctl.people import password_name
lazy from dmsctl.secrets.generate import check_settable


def list_names(environment: Environment, as_json: bool) -> None:
    names = sorted(SecretStore(environment).read())
    if as_json:
        print_json({"secrets": names})
    else:
        sys.stdout.writelines(f"{name}\n" for name in names)


def get(environment: Environment, name: str, as_json: bool) -> None:
    values = SecretStore(environment).read()
    if name not in values:
        meant = nearest(name, values)
        advice = f"Did you mean {meant}?" if meant else "The first apply makes them; `dmsctl secret list` names them."
        raise BadInput(f"There is no secret {name}.\n  {advice}")
    if as_json:
        print_json({"name": name, "value": values[name]})
    else:
        print(values[name].removesuffix("\n"))


def set_from_input(environment: Environment, name: str, as_json: bool) -> None:
    if not re.fullmatch(SECRET_NAME, name):
        raise BadInput(f"{name!r} cannot name a secret.\n  Write it like smtp/password.")
    if name.startswith("users/") and name not in (known := list(map(password_name, environment.platform.users))):
        advice = f"Did you mean {meant}?" if (meant := nearest(name, known)) else "List the user first."
        raise BadInput(f"{name} is not the password of a user in {environment.file}.\n  {advice}")
    try:
        typed = getpass.getpass(f"{name}: ") if sys.stdin.isatty() else sys.stdin.buffer.read().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise BadInput("A secret is UTF-8 text, and this is not.") from None
    # The last line's end comes from echo or an editor, and is no part of a password.
    if not (value := typed.replace("\r\n", "\n").removesuffix("\n")):
        raise BadInput(f"Standard input is empty, so {name} stays as it is.")
    with SecretStore(environment).edit(notify) as values:
        check_settable(values, name, value)
        values[name] = value
    if as_json:
        print_json({"name": name})
    else:
        results.print(f"Stored {name}. To put it to use: dmsctl apply -e {environment.handle}")
