"""The values that name a cluster, a source, or a side of a standing transfer."""

import re
from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from ansible_collections.dms.platform.extensions.transfers import addresses
from ansible_collections.dms.platform.extensions.transfers.errors import Failed
from dmsctl.model.kind import Kind
from dmsctl.model.problems import Refused
from dmsctl.model.values import Line, Listed, matching, parse_public_key, parse_text

_SERVERS = (*addresses.PORTS, "s3")
_ON_THE_PLATFORM = ("hdfs", "ckan", "hpc")


def _place(kinds: Iterable[str], advice: str) -> AfterValidator:
    def check(text: str) -> str:
        try:
            address = addresses.parse(text := text.strip())
        except Failed as failure:
            raise Refused("is not a place", str(failure)) from None
        if address.kind not in kinds:
            raise Refused(f"starts with {address.kind}:", advice)
        if address.login:  # the text is not quoted, for that reason
            raise Refused("has a user or a password in it", "Give the server an entry under sources, with a login.")
        return text

    return AfterValidator(check)


def _without_query(text: str) -> str:
    if "?" in text:
        raise Refused("has a query, which everybody who may use it would see", "End it before the ?.")
    return text


def _host_key(value: Any) -> str:
    """ssh-keyscan and known_hosts put the host's name first."""
    return parse_public_key(re.sub(r"^\S+\s+(?=(ssh|ecdsa)-\S+\s)", "", parse_text(value).strip()))


ServerName = Annotated[
    str,
    matching(
        r"[A-Za-z0-9:][A-Za-z0-9._-]*|[0-9A-Fa-f]*(:[0-9A-Fa-f]*){2,}",
        "a host name or address",
        "Leave out user@ and :port.",
    ),
]
Region = Annotated[str, matching("[A-Za-z0-9_-]+", "a region", "Write it like eu-central-1.")]
HostKeys = Annotated[
    list[Annotated[str, Kind("SSH public key", _host_key, {"type": "string"})]],
    Listed,
    BeforeValidator(lambda value: re.findall(r"(?m)^[^\S\n]*([^#\s].*)", value) if isinstance(value, str) else value),
]
SourceUrl = Annotated[
    Line, _place(_SERVERS, "Give an https://, ftp://, sftp:// or s3:// address."), AfterValidator(_without_query)
]
Endpoint = Annotated[Line, _place(("https", "http"), "Give an https:// address."), AfterValidator(_without_query)]
TransferSource = Annotated[Line, _place((*_ON_THE_PLATFORM, *_SERVERS, "source"), "Give a place on a server.")]
TransferTarget = Annotated[Line, _place(_ON_THE_PLATFORM, "A target starts with hdfs:, ckan: or hpc:.")]
