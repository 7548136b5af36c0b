"""Hadoop's balancer, as a unit that goes on when the controller is gone."""

from __future__ import annotations

from typing import Any

from ..module_utils import systemd
from ..module_utils.hdfs import active, heard_from
from ..module_utils.host import Host, execute
from ..module_utils.process import Refusal, run
from ..module_utils.webhdfs import KEYTAB

DOCUMENTATION = """
module: hdfs_balancer
short_description: Start the balancer if the disks are uneven, and say how far it is
description: A balancer that runs already is followed.
options:
  namenodes: {description: Their HTTPS addresses., type: list, elements: str, required: true}
  principal: {description: This NameNode's principal, with its realm., required: true}
  threshold: {description: "How far a disk may be from the average, in percent.", type: int, required: true}
  attempt: {description: The same for all calls of one run., required: true}
"""

_ARGUMENTS = {
    "namenodes": {"type": "list", "elements": "str", "required": True},
    "principal": {"required": True},
    "threshold": {"type": "int", "required": True},
    "attempt": {"required": True},
}
_UNIT = "dms-balancer"


def balance(host: Host) -> dict[str, Any]:
    params, state = host.params, systemd.states([_UNIT])[_UNIT]
    info = active(params["namenodes"], params["principal"]).bean("NameNode")
    disks = _disks(info)
    furthest = max((abs(disk["off_average"]) for disk in disks), default=0)
    progress = {"disks": disks, "progress": f"The furthest disk is {furthest:.1f} % from the average."}
    if not host.check:
        if state["SubState"] == "running":
            return progress
        if state["LoadState"] == "loaded" and _collect(state, params["attempt"]):
            return {"disks": disks}
    if furthest > params["threshold"]:
        if info.get("RollingUpgradeStatus"):
            raise Refusal("Until HDFS's upgrade is finalized, moved blocks free no space: dmsctl upgrade --finalize")
        if host.change("HDFS's blocks", "balance"):
            _start(params)
            return progress
    return {"disks": disks}


def _disks(info: dict[str, Any]) -> list[dict[str, Any]]:
    """As the balancer's `blockpool` policy sees them: a size leaves out what is not HDFS's to use."""
    nodes = {name: node for name, node in heard_from(info).items() if node["adminState"] == "In Service"}
    used = {name: node["blockPoolUsed"] for name, node in nodes.items()}
    sizes = {name: size for name, node in nodes.items() if (size := used[name] + node["remaining"])}
    average = sum(used.values()) / (sum(sizes.values()) or 1)
    return [
        {
            "host": name.partition(".")[0],
            "used": used[name],
            "size": size,
            "off_average": round(100 * (used[name] / size - average), 2),
        }
        for name, size in sorted(sizes.items())
    ]


def _collect(state: dict[str, str], attempt: str) -> bool:
    """Clear away a balancer that has ended, and say whether it was this run's."""
    is_ours = attempt in run("systemctl", "show", "--property=Description", _UNIT).stdout
    run("systemctl", "reset-failed" if state["ActiveState"] == "failed" else "stop", _UNIT)
    if is_ours and state["ActiveState"] == "failed":
        raise Refusal(f"The balancer gave up. Its log ends:\n{systemd.log_of(_UNIT, 12)}")
    return is_ours


def _start(params: dict[str, Any]) -> None:
    settings = {
        "keytab.enabled": "true",
        "keytab.file": KEYTAB,
        "kerberos.principal": params["principal"],
        "getBlocks.min-block-size": 1,  # it would never move a file under 10 MB
    }
    run(
        *("systemd-run", f"--unit={_UNIT}", f"--description=HDFS balancer, {params['attempt']}", "--uid=hdfs"),
        *("--remain-after-exit", "--property=NoNewPrivileges=yes", "--property=ProtectSystem=strict"),
        # With metrics on, Hadoop 3.4.2's balancer registers them again in its second round, and dies of that.
        "--setenv=HADOOP_CLIENT_OPTS=-Dhadoop.metrics.init.mode=standby",
        *("--property=PrivateTmp=yes", "/usr/local/bin/hdfs", "balancer"),
        *(f"-Ddfs.balancer.{key}={value}" for key, value in settings.items()),
        *("-policy", "blockpool", "-threshold", params["threshold"]),
    )


if __name__ == "__main__":
    execute(balance, _ARGUMENTS, reads_only=True)
