"""Sensors' messages, on their way into a collection."""

import itertools
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
import requests
from tests.scenarios.deployment import eventually

pytestmark = pytest.mark.release


@pytest.fixture(scope="module")
def send(lab, sites):
    tokens = {name: lab.secret(f"streams/{name}/token") for name in ("stations", "radar")}

    def send(name, body, token_of=None, **headers):
        session = sites.session(f"Bearer {tokens[token_of or name]}")
        return session.post(f"{sites.nifi}/streams/{name}", body, headers=headers, timeout=20).status_code

    return send


def stored(campus, session, name):
    def listed(folder):
        found = campus.hdfs(session, "GET", folder, "LISTSTATUS").json().get("FileStatuses", {}).get("FileStatus", [])
        return [f"{folder}/{entry['pathSuffix']}" for entry in found if entry["pathSuffix"][0] != "."]

    files = [file for day in listed(f"/data/weather/{name}") for file in listed(day)]
    return {file: campus.hdfs(session, "GET", file, "OPEN").content for file in files}


def lines(campus, session, name):
    return b"".join(stored(campus, session, name).values()).decode().splitlines()


def test_only_the_streams_token_is_taken(send):
    assert send("stations", "{}", token_of="radar") == send("other", "{}", token_of="radar") == 401
    assert (send("stations", " \n"), send("stations", bytes((1 << 20) + 1))) == (400, 413)


def test_messages_are_rolled_by_time(campus, send, bence):
    message = {"station": "Győr ${uuid}", "t": 1.5}
    assert send("stations", json.dumps(message, indent=2), **{"Content-Type": "application/json"}) == 200
    assert send("stations", '{"n": 1}\n{"n": 2}') == 200
    eventually(lambda: len(lines(campus, bence, "stations")) == 3)
    assert [*map(json.loads, lines(campus, bence, "stations"))] == [message, {"n": 1}, {"n": 2}]


def test_messages_are_rolled_by_size(campus, send, ana):
    for digit in "012":
        assert send("radar", digit * 400_000) == 200
    [(name, content)] = eventually(lambda: stored(campus, ana, "radar")).items()
    assert name.endswith(".csv")
    assert content.split() == [digit * 400_000 for digit in (b"0", b"1", b"2")]


def test_acknowledged_messages_outlast_a_crash_and_a_stopped_hdfs(campus, lab, send, ana):
    acknowledged, numbers, enough = [], itertools.count(), threading.Event()

    def sensor():
        while not enough.is_set():
            with suppress(requests.RequestException):
                if send("stations", message := f"message {next(numbers)}") == 200:
                    acknowledged.append(message)

    lab.ssh("data", "systemctl stop hdfs-namenode")
    assert send("stations", "while HDFS is away") == 200
    assert "stream stations" in eventually(lambda: lab.unhealthy().get(("login", "transfers")), timeout=240)
    with ThreadPoolExecutor() as pool:
        sensors = [pool.submit(sensor) for _ in range(4)]
        try:
            eventually(lambda: len(acknowledged) > 300)
            lab.ssh("login", "systemctl kill --signal=KILL nifi transfers")
        finally:
            enough.set()
    assert not any(sensor.exception() for sensor in sensors)
    lab.ssh("data", "systemctl start hdfs-namenode")

    wanted = {*acknowledged, "while HDFS is away"}
    eventually(lambda: wanted <= {*lines(campus, ana, "stations")}, timeout=400)
    assert len(found := lines(campus, ana, "stations")) == len({*found})
    eventually(lambda: not lab.unhealthy())
