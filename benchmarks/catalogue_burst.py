"""Runs on a host. It prints the seconds until Atlas finds a number of new files, and the follower's peak memory."""

import json
import re
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

FOLLOWER = "hdfs-catalogue"


def connect() -> Any:
    """On Atlas's host, to its own port. On the NameNode's, by the follower's route: HTTPS, nginx and the gate."""
    direct = Path("/etc/atlas").exists()
    program, settings = ("atlas", "/etc/atlas/gate.json") if direct else (FOLLOWER, f"/etc/dms/{FOLLOWER}.json")
    sys.path.append(f"/usr/local/lib/dms/{program}")
    return import_module("dms.plugins.module_utils.atlas").Atlas(**json.loads(Path(settings).read_bytes())["atlas"])


def seconds_until_found(atlas: Any, burst: str, count: int, begin: Callable[[], object]) -> float:
    started = time.perf_counter()
    begin()
    while not atlas.search("hdfs_file", query=f"last{burst}", limit=1):  # both contestants keep to the order
        assert time.perf_counter() - started < 1800, "The last file is not found."
        time.sleep(0.25)
    seconds = time.perf_counter() - started
    assert atlas.search("hdfs_file", query=burst, offset=count - 1, limit=1000), "Some files are not found."
    return seconds


def shell(line: str) -> str:
    return subprocess.check_output(line, shell=True, text=True)


def catalogue(atlas: Any, burst: str, names: list[str]) -> dict[str, float]:
    """The follower is held still while the files are written, so that HDFS's own pace does not count."""
    shell(f"systemctl kill --signal STOP {FOLLOWER}; kinit -k -t /etc/hadoop/hdfs.keytab hdfs/$(hostname -f)")
    with tempfile.TemporaryDirectory() as folder:
        for name in names:
            Path(folder, name).touch()
        shell(f"hdfs dfs -put -t 8 {folder} /data/weather/{burst} && hdfs dfs -touchz /data/weather/last{burst}")
    seconds = seconds_until_found(atlas, burst, len(names), lambda: shell(f"systemctl kill --signal CONT {FOLLOWER}"))
    processes = shell(f"cat /sys/fs/cgroup/system.slice/{FOLLOWER}.service/cgroup.procs").split()
    peaks = (re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0] for pid in processes)
    return {"seconds": seconds, "megabytes": sum(map(int, peaks)) / 1024}


def one_by_one(atlas: Any, burst: str, names: list[str]) -> dict[str, float]:
    """With one connection and one login, and with no HDFS to ask."""

    def send() -> None:
        for path in (*(f"/data/weather/{burst}/{name}" for name in names), f"/data/weather/last{burst}"):
            name, now = Path(path).name, int(time.time() * 1000)
            facts = {"name": name, "qualifiedName": path, "size": 0, "modified": now, "catalogued": now}
            facts |= {"owner": "hdfs", "collection": "weather", "audience": "admins"}
            atlas.save([{"typeName": "hdfs_file", "attributes": facts}])

    return {"seconds": seconds_until_found(atlas, burst, len(names), send)}


if __name__ == "__main__":
    contestant = {"catalogue": catalogue, "one-by-one": one_by_one}[sys.argv[1]]
    names = [f"reading-{number}.csv" for number in range(int(sys.argv[2]))]
    print(json.dumps(contestant(connect(), uuid.uuid4().hex, names)))
