"""HDFS over HTTPS, as its superuser. A request takes milliseconds, where a JVM takes seconds."""

from __future__ import annotations

import json
from typing import Any
from urllib.parse import quote, urlencode

from .clients import curl, ticket
from .host import Refusal

KEYTAB = "/etc/hadoop/hdfs.keytab"
_SILENT_SECONDS = 30  # the NameNode itself waits over ten minutes before it calls a DataNode dead


class Daemon:
    def __init__(self, url: str, principal: str) -> None:
        self.url, self.principal = url, principal

    def _ask(self, method: str, path: str) -> Any:
        with ticket(self.principal, KEYTAB) as credentials:
            reply = curl(f"{self.url}{path}", "--negotiate", "--user", ":", "--request", method, env=credentials)
        return json.loads(reply or "{}")

    def bean(self, service: str) -> dict[str, Any]:
        beans = self._ask("GET", f"/jmx?qry=Hadoop:service={service},name={service}Info")["beans"]
        if not beans:
            raise Refusal(f"The {service} is still starting.")
        return dict(beans[0])

    def webhdfs(self, method: str, path: str, operation: str, **parameters: str) -> Any:
        return self._ask(method, f"/webhdfs/v1{quote(path)}?{urlencode({'op': operation, **parameters})}")


def nodes(namenode: dict[str, Any], state: str) -> dict[str, dict[str, Any]]:
    return {name.partition(":")[0]: node for name, node in json.loads(namenode[state]).items()}


def cluster_problem(namenode: dict[str, Any], datanodes: list[str]) -> str | None:
    live = {name for name, node in nodes(namenode, "LiveNodes").items() if node["lastContact"] < _SILENT_SECONDS}
    problems = []
    if missing := [name for name in datanodes if name not in live]:
        count = f"{len(datanodes) - len(missing)} of {len(datanodes)}"
        problems.append(f"{count} DataNodes are live. The NameNode does not hear from {', '.join(missing)}.")
    if namenode["Safemode"]:
        problems.append(" ".join(namenode["Safemode"].split()))
    return " ".join(problems) or None
