"""A run of the whole lab with no change, and with one setting changed, beside other tools on the same hosts."""

import json
import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle
from pathlib import Path

from tests.scenarios.deployment import Deployment
from uv import find_uv_bin

from benchmarks import host_peers
from benchmarks.comparison import Comparison, medians, seconds_of, wait_for_quiet
from dmsctl.environment import Environment
from dmsctl.process import run

PEERS = ("ansible-core==2.22.1", "mitogen==0.3.54", "pyinfra==3.10.0")
_TITLES = ("One title", "Another title")  # CKAN restarts for it
_TIMER = """
import subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[2:], cwd=sys.argv[1], stdout=sys.stderr, check=True)
print(time.perf_counter() - started)
"""
"""The peers run in the lab's network, and are not charged for the way into it."""


def compare(folder: Path) -> Iterator[Comparison]:
    lab, tools = Deployment.at(folder), folder.parent / "peers"
    run(find_uv_bin(), "venv", "--python", sys.executable, tools)
    run(find_uv_bin(), "pip", "install", "--compile-bytecode", "--python", tools, *PEERS)
    run("ansible", "-i", folder, "all", "-a", "apt-get install --yes python3-apt")  # the apt module needs it
    for title in _TITLES:
        lab.set("ckan/title", title)
        lab.dmsctl("apply")
        host_peers.write_inputs(Environment(folder), folder.parent / title)

    def ours(title: str) -> float:
        lab.set("ckan/title", title)
        return seconds_of(*lab.command("apply"))

    def peer(command: list[str], title: str) -> float:
        return float(lab.dmsctl("exec", "--", sys.executable, "-c", _TIMER, folder.parent / title, *command).stdout)

    for measure, titles in (("No change", cycle(_TITLES[-1:])), ("One setting changed", cycle(_TITLES))):
        peers = {name: partial(_turn, lab, partial(peer, words), titles) for name, words in _commands(tools).items()}
        took = {name: turn() for name, turn in peers.items()}  # once, since the slowest takes minutes
        best = min(took, key=took.__getitem__)
        took |= medians({"ours": partial(_turn, lab, ours, titles), best: peers[best]})
        for name in peers:
            yield Comparison(measure, took["ours"], name, took[name], 0.5)


def _commands(tools: Path) -> dict[str, list[str]]:
    play = [str(tools / "bin/ansible-playbook"), "-i", "hosts.json", "site.yml"]
    (strategies,) = tools.glob("lib/*/site-packages/ansible_mitogen/plugins/strategy")
    return {
        "tasks with pipelining": ["env", "ANSIBLE_STRATEGY=free", *play],
        "those under Mitogen": [
            "env",
            "ANSIBLE_STRATEGY=mitogen_free",
            f"ANSIBLE_STRATEGY_PLUGINS={strategies}",
            *play,
        ],
        "pyinfra": [str(tools / "bin/pyinfra"), "--yes", "inventory.py", "deploy.py"],
    }


def _turn(lab: Deployment, contestant: Callable[[str], float], titles: Iterator[str]) -> float:
    wait_for_quiet()
    seconds = contestant(title := next(titles))
    shown = lab.ssh("ckan", "curl -s --unix-socket /run/ckan/http.sock http://localhost/api/3/action/status_show")
    assert json.loads(shown)["result"]["site_title"] == title, "a contestant has not done the work"
    return seconds
