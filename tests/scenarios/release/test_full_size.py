"""What takes too long or too much disk for every commit."""

import hashlib
import json
import random
import subprocess

import pytest
from tests.scenarios import installing
from tests.scenarios.deployment import LAB
from tests.scenarios.portal import Portal

MB = 1 << 20


@pytest.fixture(scope="module")
def lab(environment, tmp_path_factory):
    """The lab on Debian 13, built by a dmsctl that was installed from its wheel."""
    folder = tmp_path_factory.mktemp("installed")
    program = installing.as_a_tool(folder, installing.wheel(folder))
    with environment("release", LAB, program=program) as deployment:
        deployment.set("lab/image", "Debian 13")
        deployment.dmsctl("apply", "--verify")
        yield deployment


def test_installed_wheel_converges_debian_13(lab):
    assert "trixie" in lab.ssh("ckan", "cat /etc/os-release")
    assert lab.changes("apply") == set()


def test_file_of_exactly_ten_gigabytes_passes_in_constant_memory(lab):
    portal, block, sent = Portal(lab), random.Random(0).randbytes(MB), hashlib.sha256()
    connection, head, tail = portal.begin_upload(portal.dataset(), 10240 * MB)
    with connection:
        connection.sendall(head)
        for number in range(10240):
            connection.sendall(chunk := number.to_bytes(8) + block[8:])
            sent.update(chunk)
        connection.sendall(tail)
        resource = json.loads(connection.makefile("rb").read().partition(b"\r\n\r\n")[2])["result"]
    assert resource["size"] == 10240 * MB

    command, header = portal.curl(resource["url"])
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as curl:
        curl.stdin.write(header.encode())
        curl.stdin.close()
        assert hashlib.file_digest(curl.stdout, "sha256").digest() == sent.digest()
    peaks = lab.ssh("ckan", "for pid in $(pgrep 'uwsgi|nginx'); do grep VmHWM /proc/$pid/status; done")
    assert max(int(line.split()[1]) for line in peaks.splitlines()) < 300 * 1024
