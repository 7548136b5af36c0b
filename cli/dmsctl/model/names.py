"""Names and texts of people, organizations and collections: only those that every service can hold."""

import re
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
        yarn zookeeper {" ".join(TABLE.keys() - {"backup", "backup-timer"})}""",
    "one of CKAN's pages": """
        activity edit logged_in logged_out logged_out_redirect login logout me new register reset search
        visitor""",
}
RESERVED = {name: owner for owner, names in _TAKEN.items() for name in names.split()}
_SYSTEM_FOLDERS = ("system", "tmp", "user")
RESERVED_PREFIXES = ("dms-", "service-account-", "systemd-")


def _free(name: str) -> str:
    if owner := "a service's account" if name.startswith(RESERVED_PREFIXES) else RESERVED.get(name):
        raise Refused(f"has {name!r}, which is the name of {owner}", "Choose another name.")
    return name


def _fits(text: str) -> str:
    if not text.strip() or len(text) > 100:
        raise Refused("is blank or too long", "Give it 1 to 100 characters.")
    return text.strip()


def _folder(text: str) -> str:
    _, *names = (path := text.strip().rstrip("/")).split("/")
    if not text.strip().startswith("/"):
        raise Refused(f"is {text!r}, which does not start with /", "Write it like /data/weather, with no hdfs://.")
    if not names or names[0] in _SYSTEM_FOLDERS:
        raise Refused(f"is {text}, and /{''.join(names[:1])} is a system folder", "Choose one like /data/weather.")
    if special := re.search(r"[*?\[\]{}\\:,@\t]", path):
        raise Refused(f"has {special[0]!r}, which HDFS or Ranger does not take as text", "Leave it out.")
    if any(not name or name != name.strip() or name[0] == "." or len(name.encode()) > 200 for name in names):
        advice = "Give each folder a name of up to 200 bytes, with no dot in front and no space at either end."
        raise Refused(f"is {text!r}", advice)
    return path


def _deliverable(address: str) -> str:
    if "" in address.partition("@")[0].split("."):
        raise Refused(f"has {address!r}, which mail cannot be sent to", "Take out the stray dot.")
    return address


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
_LABEL, _LABEL_ADVICE = "[a-z0-9][a-z0-9_-]{0,63}", "Use up to 64 lower-case letters, digits, - and _."
CollectionName = Annotated[str, matching(_LABEL, "a collection's name", _LABEL_ADVICE)]
WebhookName = Annotated[str, matching(_LABEL, "a webhook's name", _LABEL_ADVICE)]
PlaceName = Annotated[str, matching(_LABEL, "a name that dms-transfer can use", _LABEL_ADVICE)]
HdfsFolder = Annotated[Line, AfterValidator(_folder)]
Title = Annotated[Line, AfterValidator(_fits)]
Mailbox = Annotated[
    str,
    matching(
        r"(?=.{1,254}$)[A-Za-z0-9.!#$%&'*+/=?^_`{|}~-]+@[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)+",
        "an e-mail address that LDAP can hold",
        "Write it like a@example.org, in ASCII.",
    ),
]
MailAddress = Annotated[Mailbox, AfterValidator(_deliverable)]
