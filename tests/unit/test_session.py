"""A host's session, with a local shell in the place of ssh."""

import json
import shutil
import subprocess
import sys
import time

import pytest
from ansible.errors import AnsibleConnectionFailure

from ansible_collections.dms.platform.plugins.plugin_utils import session

MODULE = """
import os, pathlib
from ..module_utils.host import execute
from ..module_utils.process import Refusal, wait_for

def work(host):
    if host.params["step"] == "refuse":
        raise Refusal(f"The server does not take {host.params['passwords']['ana']}.")
    if host.params["step"] == "crash":
        1 / 0
    if host.params["step"] == "wait":
        pathlib.Path("waiting").touch()
        try:
            wait_for(lambda: "Not yet.", 60, "It")
        finally:
            pathlib.Path("waiting").unlink()
    print("stray words")
    return {"session": os.getppid(), "params": host.params}

if __name__ == "__main__":
    spec = {"step": {}, "count": {"type": "int"}, "passwords": {"type": "dict", "no_log": True}}
    execute(work, spec, reads_only=True)
"""
SHELL = ["sh", "-c", f"printf 'Welcome'; exec {session.start_command(sys.executable)}"]


@pytest.fixture
def opening(tmp_path, monkeypatch):
    shutil.copytree(session.COLLECTION / "plugins/module_utils", tmp_path / "plugins/module_utils")
    (tmp_path / "plugins/modules").mkdir()
    (tmp_path / "plugins/modules/trial.py").write_text(MODULE)
    monkeypatch.setattr(session, "COLLECTION", tmp_path)
    return session.opening()


@pytest.fixture
def kept(tmp_path):
    with subprocess.Popen(["sleep", "600"]) as run:
        (kept := session.Session(tmp_path / "session", run.pid)).run = run
        yield kept
        run.kill()


def request(id, **arguments):
    fields = {"id": id, "module": "trial", "arguments": arguments, "environment": {}, "check": False, "diff": False}
    return f"{json.dumps(fields)}\n".encode()


def result(output):
    return json.loads(output.splitlines()[-1])


def soon(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_tasks_share_one_python_and_any_text_arrives(kept, opening):
    assert kept.ask(request("a"), "a") is None
    first = result(kept.begin(SHELL, opening + request("a"), "a"))
    text = "żółć\n\u2028'$(id)\\" * 50_000  # more than a pipe holds
    second = result(kept.ask(request("b", step=text, count="3"), "b"))
    assert second["session"] == first["session"]
    assert (second["params"]["step"], second["params"]["count"]) == (text, 3)


def test_failures_quote_no_secret_and_the_session_goes_on(kept, opening):
    refusal = result(kept.begin(SHELL, opening + request("a", step="refuse", passwords={"ana": "s3cret"}), "a"))
    assert (refusal["failed"], refusal["msg"]) == (True, "The server does not take ********.")
    assert "ZeroDivisionError" in kept.ask(request("b", step="crash"), "b")
    assert not result(kept.ask(request("c"), "c"))["changed"]


def test_end_of_the_run_ends_the_session_and_a_waiting_module(kept, opening, tmp_path):
    kept.begin(SHELL, opening + request("a"), "a")
    (tmp_path / "session/requests").write_bytes(request("b", step="wait"))
    soon((tmp_path / "waiting").exists)
    kept.run.kill()
    kept.run.wait()
    soon(lambda: not (tmp_path / "waiting").exists())
    assert kept.ask(request("c"), "c") is None


def test_host_that_is_away_is_told_from_one_that_gives_no_session(kept, opening):
    assert kept.begin(["sh", "-c", "exit 1"], opening + request("a"), "a") is None
    with pytest.raises(AnsibleConnectionFailure, match="No route to host"):
        kept.begin(["sh", "-c", "echo No route to host >&2; exit 255"], opening + request("a"), "a")
