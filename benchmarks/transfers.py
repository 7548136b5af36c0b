"""The CPU time that the server spends on one large file."""

import json
import subprocess
import uuid
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.comparison import Comparison, medians
from dmsctl.access import access_to
from dmsctl.environment import Environment
from dmsctl.secrets.store import SecretStore

SIZE = 2 << 30
FILE, TOKEN = "/srv/dms/peers/input.bin", "/srv/dms/peers/token"
SERVERS = {
    "ours": (443, ["nginx", "ckan-web"]),
    "reference": (8443, ["reference-nginx", "reference-uwsgi"]),
    "plain": (8444, ["plain-nginx"]),
}


class Bench:
    def __init__(self, environment: Environment) -> None:
        self.host = environment.topology.running("ckan")[0]
        self.access = access_to(environment)

    def shell(self, line: str, stdin: str = "") -> str:
        command = self.access.root_command(self.host.name, line)
        return subprocess.run(command, input=stdin, check=True, stdout=subprocess.PIPE, text=True).stdout

    def curl(self, server: str, path: str, options: str) -> str:
        return self.shell(f"curl -sSf -H @{TOKEN} {options} https://{self.host.fqdn}:{SERVERS[server][0]}{path}")

    def call(self, action: str, options: str, server: str = "ours") -> Any:
        return json.loads(self.curl(server, f"/api/3/action/{action}", options))["result"]

    def cpu(self, server: str) -> float:
        files = " ".join(f"/sys/fs/cgroup/system.slice/{unit}.service/cpu.stat" for unit in SERVERS[server][1])
        return sum(int(line.split()[1]) for line in self.shell(f"grep -h usage_usec {files}").splitlines()) / 1e6

    def upload(self, server: str, resource: dict[str, Any]) -> float:
        # Each upload starts with no file to replace and no pages waiting to be written.
        stored = f"/srv/dms/ckan/storage/resources/*/*/{resource['id'][6:]}"
        self.shell(f"rm -f /srv/dms/peers/dav/file {stored if server != 'plain' else ''}; sync")
        before = self.cpu(server)
        if server == "plain":
            self.curl(server, "/file", f"-T {FILE}")
        else:
            self.call("resource_patch", f"-F id={resource['id']} -F upload=@{FILE}", server)
        return self.cpu(server) - before

    def download(self, server: str, resource: dict[str, Any]) -> float:
        path = f"/dataset/{resource['package_id']}/resource/{resource['id']}/download/input.bin"
        before = self.cpu(server)
        if (size := int(self.curl(server, path, "-o /dev/null -w '%{size_download}'"))) != SIZE:
            raise RuntimeError(f"{server} sent {size} bytes")
        return self.cpu(server) - before


def compare(folder: Path) -> list[Comparison]:
    bench, name = Bench(environment := Environment(folder)), f"bench-{uuid.uuid4().hex}"
    try:
        bench.shell(f"sh -s {bench.host.fqdn}", (Path(__file__).parent / "peers.sh").read_text())
        bench.shell(f"umask 077; cat > {TOKEN}", f"Authorization: {SecretStore(environment).read()['ckan/api-token']}")
        bench.shell(f"head -c {SIZE} /dev/urandom > {FILE}")
        bench.call("organization_create", f"-d name={name}")
        bench.call("package_create", f"-d name={name} -d owner_org={name}")
        resource = bench.call("resource_create", f"-d package_id={name}")
        up = medians({server: partial(bench.upload, server, resource) for server in SERVERS})
        down = medians({server: partial(bench.download, server, resource) for server in ("ours", "reference")})
        bench.call("resource_patch", f"-d id={resource['id']} -d clear_upload=true")
        bench.call("dataset_purge", f"-d id={name}")
        bench.call("organization_purge", f"-d id={name}")
    finally:
        bench.shell("systemctl stop reference-nginx reference-uwsgi plain-nginx; rm -rf /srv/dms/peers /dev/shm/peers")
    return [
        Comparison("2 GiB upload, server CPU", up["ours"], "reference recipe", up["reference"], at_most=0.2),
        Comparison("2 GiB upload, server CPU", up["ours"], "plain nginx PUT", up["plain"], at_most=1.25),
        Comparison("2 GiB download, server CPU", down["ours"], "reference recipe", down["reference"], at_most=0.2),
    ]
