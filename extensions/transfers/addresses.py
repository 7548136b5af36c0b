"""What people type as a source or a target. The controller reads this too, so it needs only the standard library."""

import re
from dataclasses import dataclass, field, replace
from urllib.parse import quote, unquote, urlsplit

from .errors import Failed

TARGETS = ("hdfs", "ckan", "hpc", "local")
PORTS = {"https": 443, "http": 80, "ftp": 21, "sftp": 22}

_FORMS = {
    "hdfs": "hdfs:/user/ana/results",
    "ckan": "ckan:dataset or ckan:dataset/resource",
    "hpc": "hpc:cluster/scratch/run, or hpc:cluster/~/run for your home",
    "source": "source:name/path",
    "s3": "s3://bucket/path",
    "local": "./results",
}
_LONGEST = 8000


@dataclass(frozen=True)
class Address:
    kind: str
    name: str
    """The dataset, cluster, named source, bucket, server or client's machine."""
    path: str
    port: int = 0
    as_typed: str = field(default="", repr=False)
    """A URL's path and query, since a signed one breaks if it is spelt another way."""
    login: dict[str, str] = field(default_factory=dict, repr=False)

    @property
    def origin(self) -> str:
        host = f"[{self.name}]" if ":" in self.name else self.name
        return f"{self.kind}://{host}{'' if self.port == PORTS.get(self.kind, 0) else f':{self.port}'}"

    def __str__(self) -> str:
        """Without the password and the query, which may hold a token."""
        path = self.path if self.path != "/" or self.kind != "ckan" else ""
        return f"{self.origin if self.kind in (*PORTS, 's3') else f'{self.kind}:{self.name}'}{path}"

    def holds(self, other: "Address") -> bool:
        return self.origin == other.origin and f"{other.path}/".startswith(self.path.rstrip("/") + "/")

    def at(self, path: str, query: str = "") -> "Address":
        """Return a path on the same server, spelt so that no server can read it as another."""
        return replace(self, path=path, as_typed=quote(path) + (query and f"?{query}"), login={})


def parse(text: str) -> Address:
    kind, _, rest = text.partition(":")
    if len(text) > _LONGEST or re.search("[\0\ud800-\udfff]", text):
        raise Failed(f"A place must be valid Unicode, of at most {_LONGEST} characters.")
    if (kind := kind.lower()) in PORTS and rest.startswith("//"):
        return _url(kind, text)
    if kind not in _FORMS:
        raise Failed(
            "A place starts with hdfs:, ckan:, hpc:, source:, https://, ftp://, sftp:// or s3://. A local one, with ./"
        )
    name, _, path = rest.removeprefix("//" if kind == "s3" or rest.startswith("///") else "").partition("/")
    is_in_form = (rest[:1] == "/" and rest[:2] != "//") or rest[:3] == "///" if kind == "hdfs" else name
    if not is_in_form or not re.fullmatch(r"[\w.-]*", name, re.ASCII):
        raise Failed(f"{text!r} is not a place. Write it like {_FORMS[kind]}.")
    return Address(kind, name, _clean(path))


def _url(kind: str, text: str) -> Address:
    try:
        url = urlsplit(text, allow_fragments=kind.startswith("http"))
        host, port = (url.hostname or "").encode("idna").decode(), url.port or PORTS[kind]
    except ValueError:
        host = ""
    # In ana:2024/x@example.org, a password would pass for a port and a path, and be shown.
    if not re.fullmatch(r"[\w.:-]+", host) or re.match(r"\w+://[^/@]*:[0-9]*[/?#][^@]*@[\w-]+\.[\w.-]+(:|/|$)", text):
        raise Failed(f"The {kind}:// address has no valid server name and port. In a password, write / as %2F.")
    login = {key: unquote(value) for key, value in (("user", url.username), ("password", url.password)) if value}
    rest = url.path + (url.query and f"?{url.query}")
    path = _clean(unquote(url.path if kind.startswith("http") else rest))
    return Address(kind, host, path, port, quote(rest, safe="%/?&=+:;,@!$'()*[]~"), login)


def leads_up(path: str) -> bool:
    """Some servers take a backslash for a slash."""
    return ".." in re.split(r"[/\\]", path)


def _clean(path: str) -> str:
    """Keep a slash at the end, which says that it is a folder."""
    names = [name for name in path.split("/") if name not in ("", ".")]
    if leads_up(path):
        raise Failed("A place cannot have .. in its path.")
    return "/" + "/".join(names) + ("/" if names and path.endswith("/") else "")
