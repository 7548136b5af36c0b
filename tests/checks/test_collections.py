import json
import time
import uuid
from urllib.parse import quote

import pytest

pytestmark = pytest.mark.service("collections")


@pytest.fixture(scope="module")
def ask(platform):
    """WebHDFS as one of the platform's own two accounts, with one request for each path."""
    name = platform.client_of("namenode")
    host, tickets = platform.host(name), f"{platform.workspace(name)}/collections"
    for user, secret in (("admin", "admin"), ("dms-verify", "verify")):
        password = platform.put_secret(name, f"kerberos/{secret}-password")
        host.check_output("kinit -c %s %s < %s", f"{tickets}-{user}", user, password)
    url = platform.webhdfs(name, f"{tickets}-admin")

    def ask(user, method, paths, operation):
        urls = platform.put(name, "".join(f'url = "{url}{quote(path)}?op={operation}"\n' for path in paths))
        curl = "KRB5CCNAME=%s curl -sS --noproxy '*' --negotiate -u : -b '' -X %s -K %s -w '\\t'"
        replies = host.check_output(curl, f"{tickets}-{user}", method, urls).split("\t")
        return [json.loads(reply) for reply in replies if reply]

    return ask


def test_outsider_can_neither_list_nor_write(platform, ask):
    folders = list(platform.topology.collection_paths.values())
    replies = ask("dms-verify", "GET", folders, "LISTSTATUS")
    replies += ask("dms-verify", "PUT", [f"{folder}/dms-verify" for folder in folders], "MKDIRS")
    assert ["Permission denied" in str(reply) for reply in replies] == [True] * len(folders) * 2


def test_quotas_and_snapshots_are_as_listed(platform, ask):
    topology = platform.topology
    entries, folders = topology.platform.collections.values(), topology.collection_paths.values()
    usages, statuses = (ask("admin", "GET", folders, operation) for operation in ("GETQUOTAUSAGE", "GETFILESTATUS"))
    for entry, usage, status in zip(entries, usages, statuses, strict=True):
        copies = entry.replication or topology.replication
        assert usage["QuotaUsage"]["spaceQuota"] == (entry.quota * copies if entry.quota else -1)
        assert status["FileStatus"].get("snapshotEnabled") or not entry.snapshots


@pytest.mark.service("ranger")
def test_refusal_shows_in_rangers_audit(platform, ask):
    path = f"{next(iter(platform.topology.collection_paths.values()))}/{uuid.uuid4().hex}"
    ask("dms-verify", "GET", [path], "LISTSTATUS")
    site = platform.topology.sites["ranger"]
    query = f"requestUser=dms-verify&accessResult=0&resourcePath={path[-32:]}"
    curl = "curl -sSf --noproxy '*' -K /etc/ranger/curl.conf %s"
    deadline = time.monotonic() + 90
    while path[-32:] not in platform.host(site.host.name).check_output(
        curl, f"https://{site.inner_name}/service/assets/accessAudit?{query}"
    ):
        assert time.monotonic() < deadline, "The refusal has not reached the audit."
        time.sleep(1)
