"""Names and texts of people and organizations: only those that every service can hold."""

from typing import Annotated

from pydantic import AfterValidator

from dmsctl.model.problems import Refused
from dmsctl.model.values import Line, matching
from dmsctl.services import TABLE

_TAKEN = {
    "a system account": """
        adm backup bin daemon debian games irc list lp mail man messagebus news nobody nogroup proxy root sshd
        sudo sync sys syslog ubuntu uucp wheel www-data""",
    "a service's account": f"""
        admin atlas default hadoop health hive host http httpfs hdfs hue kadmin keyadmin krbtgt ldap mapred nifi
        password-relay postgres public ranger rangeradmin rangertagsync rangerusersync supergroup vault xloader
        yarn zookeeper {" ".join(TABLE)}""",
    "one of CKAN's pages": """
        activity edit logged_in logged_out logged_out_redirect login logout me new register reset search
        visitor""",
}
_OWNERS = {name: owner for owner, names in _TAKEN.items() for name in names.split()}
_TAKEN_PREFIXES = ("dms-", "service-account-", "systemd-")


def _free(name: str) -> str:
    if owner := "a service's account" if name.startswith(_TAKEN_PREFIXES) else _OWNERS.get(name):
        raise Refused(f"has {name!r}, which is the name of {owner}", "Choose another name.")
    return name


def _fits(text: str) -> str:
    if not text.strip() or len(text) > 100:
        raise Refused("is blank or too long", "Give it 1 to 100 characters.")
    return text.strip()


AccountName = Annotated[
    str,
    # CKAN takes no dots or capitals, and HDFS no digit in front. At this length none looks like one of CKAN's IDs.
    matching(
        "[a-z][a-z0-9_-]{1,31}",
        "a name that every service can hold",
        "Use 2 to 32 lower-case letters from a to z, digits, - and _, starting with a letter.",
    ),
    AfterValidator(_free),
]
Title = Annotated[Line, AfterValidator(_fits)]
Mailbox = Annotated[
    str,
    matching(
        r"(?=.{1,254}$)[A-Za-z0-9.!#$%&'*+/=?^_`{|}~-]+@[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)+",
        "an e-mail address that LDAP can hold",
        "Write it like a@example.org, in ASCII.",
    ),
]
