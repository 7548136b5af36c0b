"""The `site` section: how the institution's network lets the platform out, and its operators in."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from dmsctl.model.names import MailAddress
from dmsctl.model.places import ServerName
from dmsctl.model.problems import Refused
from dmsctl.model.sections.section import Section
from dmsctl.model.values import Address, Flag, Line, Lines, Listed, MayBeEmpty, Port, UserName

_SERVER = r"[A-Za-z0-9][A-Za-z0-9.-]*"


def _has_valid_port(match: re.Match[str] | None) -> bool:
    return bool(match and 0 < int(match["port"] or 80) < 1 << 16)


def _proxy(text: str) -> str:
    if "@" in text:  # the text is not quoted, for that reason
        raise Refused("has a login in it", "Have the proxy admit the hosts by their addresses.")
    match = re.fullmatch(rf"(?:http://)?({_SERVER}:(?P<port>[0-9]{{1,5}}))/?", text.strip().lower())
    if not (match and _has_valid_port(match)):
        raise Refused(f"is {text!r}", "Write it like http://proxy.example.org:3128, with the port.")
    return f"http://{match[1]}"


def _mirror(text: str) -> str:
    url = text.strip().rstrip("/")
    if not _has_valid_port(re.fullmatch(rf"https?://{_SERVER}(:(?P<port>[0-9]{{1,5}}))?(/[\w.~+-]+)*", url, re.ASCII)):
        raise Refused("is not a mirror's address", "Write it like http://mirror.example.org/debian, with no login.")
    return url


def _direct(text: str) -> str:
    if not re.fullmatch(_SERVER, name := text.strip().lower().removeprefix("*").removeprefix(".")):
        raise Refused(f"has {text!r}", "List domains, names and single addresses. Java knows no networks here.")
    return name


def _as_in_a_shell(value: Any) -> Any:
    return value.replace(",", " ").split() if isinstance(value, str) else value


Mirror = Annotated[Line, AfterValidator(_mirror)]


class Smtp(Section):
    server: ServerName
    """The mail server. It must offer TLS."""
    port: Port = 587
    """Its port."""
    sender: MailAddress
    """The address that mail comes from."""
    user: Line | None = None
    """A login. Its password is the secret `site/smtp-password`."""


class JumpHost(Section):
    host: ServerName
    """Its name or address."""
    port: Port = 22
    """Its SSH port."""
    user: UserName | None = None
    """The login there. Default: as your own ssh"""
    identity_file: Line | None = None
    """A private key, as a path from the folder. Default: as your own ssh"""


class SiteNetwork(Section):
    proxy: Annotated[Line, AfterValidator(_proxy)] | None = None
    """An HTTP proxy, with its port."""
    no_proxy: Annotated[list[Annotated[Line, AfterValidator(_direct)]], Listed, BeforeValidator(_as_in_a_shell)] = []
    """Domains, names and addresses that are reached directly."""
    proxy_for_controller: Flag = True
    """Whether the controller uses the proxy too."""
    ca: Lines = []
    """PEM files in the folder, with further authorities to trust."""
    apt_mirror: Mirror | None = None
    """A mirror of Debian's or Ubuntu's archive. Default: the image's sources"""
    apt_security_mirror: Mirror | None = None
    """Where its security updates are. Default: MIRROR-security for Debian, MIRROR for Ubuntu"""
    resolvers: Annotated[list[Address], Listed] = []
    """Up to three name servers. Default: the network's"""
    ntp: Annotated[list[ServerName], Listed] = []
    """Time servers. Default: the system's pool"""
    smtp: Annotated[Smtp | None, MayBeEmpty] = None
    """The site's mail server."""
    jump_host: Annotated[JumpHost | None, MayBeEmpty] = None
    """An SSH server through which the hosts are reached."""
