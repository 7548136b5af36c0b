"""What a test does with the cloud. Only starting it, removing it and entering it need root."""

import json
import os
import shlex
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import yaml
from tests.cloud import installation
from tests.cloud.layout import ACCESS_LOG, CLOUD, NUMBER, OPERATOR, PUBLIC_NETWORK, REGION, REPOSITORY, login

from dmsctl.atomic import write_atomically
from dmsctl.errors import Failure
from dmsctl.lab import client as lab
from dmsctl.lab import dial
from dmsctl.lab.network import NAMESPACES
from dmsctl.process import run
from dmsctl.root import as_root


def is_up():
    """Tell whether every service runs. If the cloud is starting, wait for the outcome."""
    with suppress(Failure):
        return bool(_ask("passwords"))
    return False


def up(*folders):
    if not is_up():
        if reason := lab.why_no_lab():
            raise Failure(f"This machine cannot host the test cloud: {reason}.")
        down()  # whatever a crash left
        _administer("start", os.getuid(), installation.ensure_environment())
        _ask("passwords")
    for folder in folders:
        write_credentials(folder)


def down(*folders):
    if CLOUD.path.exists():
        _administer("remove")
    for folder in folders:  # ssh_config stays, so that remembered addresses are not dialled on the real network
        Path(folder, "clouds.yaml").unlink(missing_ok=True)


def clouds():
    """Return the entries of clouds.yaml. Each also serves as the arguments of `openstack.connect`."""
    passwords = _ask("passwords")
    return {user: {"auth": login(user, password), "region_name": REGION} for user, password in passwords.items()}


def write_credentials(folder):
    write_atomically(Path(folder, "clouds.yaml"), yaml.safe_dump({"clouds": clouds()}).encode(), mode=0o600)
    proxy = shlex.join([sys.executable, "-IS", dial.__file__, str(CLOUD.control_socket)]).replace("%", "%%")
    floating_ips = PUBLIC_NETWORK.replace("0/24", "*")
    ssh_config = f"Host {floating_ips}\n  ProxyCommand {proxy} %h %p\n  ProxyUseFdpass yes\n"
    write_atomically(Path(folder, "ssh_config"), ssh_config.encode())


def network_namespace(source=OPERATOR):
    """Return the file that stands for an outsider's network namespace."""
    return Path(f"/proc/{_supervisor_pid()}/root{NAMESPACES / source}")


def enter_prefix(source=OPERATOR):
    """Return the words that run the command after them as an outsider."""
    return [sys.executable, "-P", str(Path(__file__).with_name("enter.py")), str(network_namespace(source))]


@contextmanager
def failing(status, method, path, times=1):
    """Answer the next requests of clients that match with an error, instead of serving them.

    `method` must match whole, and `path` anywhere in the path and query; both are regular expressions.
    """
    fault = _ask("add_fault", status=status, method=method, path=path, times=times)
    try:
        yield
    finally:
        _ask("remove_fault", fault=fault)


@contextmanager
def page_size(items):
    """Make Nova, Neutron and Cinder list no more than this many items at a time."""
    _ask("limit_pages", items=items)
    try:
        yield
    finally:
        _ask("limit_pages", items=None)


@contextmanager
def recorded_calls():
    """Give a list that afterwards holds the access log's entries for what clients asked in the meantime."""
    calls = []
    with ACCESS_LOG.open() as log:
        log.seek(0, os.SEEK_END)
        yield calls
        entries = (json.loads(line) for line in log if line.endswith("\n"))
        calls += [entry for entry in entries if entry["caller"] == "client"]


def _supervisor_pid():
    if not (pid := lab.supervisor_pid(CLOUD)):
        raise Failure("The test cloud is not running.\n  Start it with make cloud-up.")
    return pid


def _ask(verb, **arguments):
    _supervisor_pid()
    return lab.request(CLOUD, verb, **arguments)


def _administer(*arguments):
    admin = [
        "env",
        f"TEST_CLOUD_NUMBER={NUMBER}",
        sys.executable,
        "-B",
        "-m",
        "tests.cloud.admin",
    ]  # sudo would drop it
    run(*as_root([*admin, *map(str, arguments)]), cwd=REPOSITORY)
