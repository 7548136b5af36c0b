"""What pyinfra runs for each host of the inventory that host_peers.py writes."""

from pyinfra import host
from pyinfra.operations import apt, files, server, systemd

apt.packages(packages=host.data.packages)
for name in host.data.accounts:
    server.user(user=name, system=True, ensure_home=False)
for entry in host.data.directories:
    files.directory(path=entry["path"], user=entry["owner"], group=entry["group"], mode=entry["mode"].lstrip("0"))
written = {}
for file in host.data.files:
    access = {"user": file["owner"], "group": file["group"], "mode": file["mode"].lstrip("0")}
    written[file["path"]] = files.put(src=file["source"], dest=file["path"], create_remote_dir=False, **access)
for path, target in host.data.links.items():
    files.link(path=path, target=target, create_remote_dir=False)
for unit, reads in host.data.units.items():
    read = [written[path] for path in reads if path in written]

    def is_stale(read: list = read) -> bool:
        return any(operation.did_change() for operation in read)

    systemd.service(service=unit, enabled=True)
    systemd.service(service=unit, restarted=True, _if=is_stale)
    if unit in host.data.ready:
        server.shell(commands=[host.data.ready[unit]], _if=is_stale)
