import subprocess
import textwrap

import pytest
from hypothesis import settings

from dmsctl.environment import Environment
from dmsctl.model.problems import InvalidFile

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=200)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    for variable in ("XDG_CONFIG_HOME", "XDG_STATE_HOME", "DMSCTL_CACHE"):
        monkeypatch.setenv(variable, str(tmp_path / "home" / variable))
    for variable in ("DMSCTL_ENV", "DMSCTL_VAULT_PASSWORD_FILE", "ANSIBLE_CONFIG"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def write(tmp_path):
    def write(content):
        (folder := tmp_path / "inventories/trial").mkdir(parents=True, exist_ok=True)
        (folder / "platform.yml").write_bytes(
            content if isinstance(content, bytes) else textwrap.dedent(content).encode()
        )
        return Environment(folder)

    return write


@pytest.fixture
def only_problem(write):
    def only_problem(content):
        with pytest.raises(InvalidFile) as raised:
            _ = write(content).topology
        assert len(raised.value.problems) == 1
        return str(raised.value)

    return only_problem


@pytest.fixture
def run():
    def run(*command, stdin=b"", expect=0):
        done = subprocess.run(command, input=stdin, capture_output=True)
        assert done.returncode == expect, done.stdout + done.stderr
        return (done.stdout or done.stderr).decode()

    return run
