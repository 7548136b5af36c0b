"""A restore beside its parts: a fresh apply, a verify, and restic alone on the same data."""

import json
import os
import random
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from benchmarks.comparison import Comparison, seconds_of, wait_for_quiet
from dmsctl.process import run

_LAB = Path(__file__).parent.parent / "inventories/lab/platform.yml"
_LARGE, _SMALL, _SMALL_COUNT = 512 << 20, 16 << 10, 2000
_FILL = """set -e; kinit -kt /etc/hadoop/hdfs.keytab hdfs/nn-1.lab.test; cd /srv/dms; tar -x
hdfs dfs -put -t 8 files /data/weather/; rm -r files"""
_UPLOAD = """set -e; cd "$0"; header="Authorization: $(dmsctl secret get ckan/api-token)"
call() { action=$1; shift; echo "$header" | curl -sSf -H @- "$@" https://ckan.lab.test/api/3/action/$action; }
call package_create -F name=large -F owner_org=wildfires
for file in *; do call resource_create -F package_id=large -F upload=@$file; done"""


def compare(scratch: Path) -> Iterator[Comparison]:
    (folder := scratch / "bench").mkdir()
    (folder / "platform.yml").write_text(f"{_LAB.read_text()}\nbackup: {{repository: {scratch}/repository}}\n")
    os.environ["DMSCTL_ENV"] = str(folder)
    data = _make_data(scratch / "data")
    try:
        parts = seconds_of("dmsctl", "apply") + seconds_of("dmsctl", "verify")
        _fill(data)
        first, second = (json.loads(run("dmsctl", "backup", "--json")) for _ in range(2))
        yield Comparison(
            "Sent with nothing new", second["sent"] / 2**20, "the data", first["bytes"] / 2**20, 0.01, " MB"
        )
        run("dmsctl", "destroy", "--yes")

        plain = ("dmsctl", "restic", "--", f"--repo={scratch}/plain")
        run(*plain, "init")
        run(*plain, "backup", data)
        shutil.rmtree(data)
        wait_for_quiet()
        parts += seconds_of(*plain, "restore", "latest", f"--target={data}")
        wait_for_quiet()
        yield Comparison(
            "`dmsctl restore`", seconds_of("dmsctl", "restore"), "`apply`, `verify` and restic", parts, 1.25
        )
    finally:
        run("dmsctl", "destroy", "--yes")
        del os.environ["DMSCTL_ENV"]


def _make_data(data: Path) -> Path:
    chance = random.Random(0)
    sizes = {f"{place}/large-{number}": _LARGE for place in ("files", "uploads") for number in range(2)}
    sizes |= {f"files/{number // 100}/{number}": _SMALL for number in range(_SMALL_COUNT)}
    for name, size in sizes.items():
        (data / name).parent.mkdir(parents=True, exist_ok=True)
        with (data / name).open("wb") as file:
            file.writelines(chance.randbytes(_SMALL) for _ in range(size // _SMALL))
    return data


def _fill(data: Path) -> None:
    with subprocess.Popen(["tar", "-c", "-C", data, "files"], stdout=subprocess.PIPE) as tar:
        subprocess.run(["dmsctl", "ssh", "nn-1", "--", _FILL], stdin=tar.stdout, check=True)
    run("dmsctl", "exec", "--", "sh", "-c", _UPLOAD, data / "uploads")
