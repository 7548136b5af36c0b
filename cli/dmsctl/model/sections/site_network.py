"""The `site` section: how the institution's network lets the platform out, and its operators in."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from dmsctl.model.names import MailAddress
from dmsctl.model.places import ServerName
from dmsctl.model.problems import Refused
from dmsctl.model.section import Section
from dmsctl.model.values import Address, Flag, Line, Listed, MayBeEmpty, Port, UserName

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
    port: Port = 587
    sender: MailAddress
    user: Line | None = None


class JumpHost(Section):
    host: ServerName
    port: Port = 22
    user: UserName | None = None
    identity_file: Line | None = None


class SiteNetwork(Section):
    proxy: Annotated[Line, AfterValidator(_proxy)] | None = None
    no_proxy: Annotated[list[Annotated[Line, AfterValidator(_direct)]], Listed, BeforeValidator(_as_in_a_shell)] = []
    proxy_for_controller: Flag = True
    ca: Annotated[list[Line], Listed] = []
    apt_mirror: Mirror | None = None
    apt_security_mirror: Mirror | None = None
    resolvers: Annotated[list[Address], Listed] = []
    ntp: Annotated[list[ServerName], Listed] = []
    smtp: Annotated[Smtp | None, MayBeEmpty] = None
    jump_host: Annotated[JumpHost | None, MayBeEmpty] = None
