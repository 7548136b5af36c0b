import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from fnmatch import fnmatchcase

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.unit.test_model import problems
from tests.unit.test_people import HOSTS

from ansible_collections.dms.platform.extensions.catalogue.store import Store
from ansible_collections.dms.platform.plugins.module_utils import ranger_plugin
from dmsctl import host_programs
from dmsctl.errors import BadInput
from dmsctl.secrets import generate

WITH_ATLAS = f"{HOSTS.replace('namenode]', 'namenode, atlas]')}collections:\n  fires:\n"
PATHS = st.lists(st.sampled_from(["a", "a0", "a.b", "a b", "%", "é"]), min_size=1, max_size=3).map("/".join)


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        *((f"url: '{url}'", "not an https:// URL") for url in ("http://a.test", "a.test", "https://u:hush@a.test/")),
        ("url: 'https://a.test/hush x'", "not an https:// URL"),
        ("url: 'https://a.test:70000/'", "from 1 to 65535"),
        ("url: 'https://a.test', events: file.create", "Did you mean file.created?"),
        ("url: 'https://a.test', events: []", "is empty"),
        ("url: 'https://a.test', collections: []", "is empty"),
        ("url: 'https://a.test', collections: ", "is empty"),
        ("url: 'https://a.test', collections: fire", "Did you mean fires?"),
        ("url: 'https://a.test', collection: fires", "Did you mean collections?"),
        ("url: 'https://a.test', ca: ca.pem", "cannot be used"),
        ("events: file.created", "url is missing"),
    ],
)
def test_mistake_in_a_webhook_is_named_at_its_line(write, entry, words):
    [(line, message)] = problems(write(content := f"{WITH_ATLAS}webhooks:\n  hook: {{{entry}}}"))
    assert (line, words in message, "hush" in message) == (len(content.splitlines()), True, False), message


def test_webhooks_need_atlas_and_the_old_atlas_needs_a_lab(write):
    assert "needs atlas" in problems(write(f"{HOSTS}webhooks:\n  hook: {{url: 'https://a.test'}}"))[0][1]
    old = "provider: static\ndomain: a.test\natlas: {version: 2.1.0}\nhosts:\n  one: {address: 192.0.2.1}"
    assert "for the lab alone" in problems(write(old))[0][1]


def test_webhook_secret_must_be_one_that_receivers_can_read():
    generate.check_settable({}, "webhooks/hook/secret", f"whsec_{'A' * 43}=")
    with pytest.raises(BadInput, match="base64"):
        generate.check_settable({}, "webhooks/hook/secret", "a password of my own choosing, and long")


@given(st.lists(st.tuples(PATHS, st.dictionaries(PATHS | st.just(""), st.integers(0, 1), max_size=4)), max_size=6))
def test_events_replay_to_what_was_last_seen_at_each_path(looks):
    seen, replayed = {}, {}
    with closing(Store(":memory:")) as store:
        store.commit_caught_up()
        for root, found in looks:
            items = {f"{root}/{name}".rstrip("/"): {"size": size} for name, size in found.items()}
            store.replace("file", root, items.items())
            seen = {path: item for path, item in seen.items() if not f"{path}/".startswith(f"{root}/")} | items
        for event in store.events_after(0, 1000):
            assert (event.key in replayed) == (event.action != "created")
            assert (replayed.pop(event.key, None) == event.attributes) == (event.action == "deleted")
            replayed |= {} if event.action == "deleted" else {event.key: event.attributes}
    assert replayed == seen


def test_events_stay_for_the_slowest_reader_until_they_expire(tmp_path):
    store = Store(tmp_path / "store.db")
    store.replace("file", "", [(f"/{number}", {}) for number in range(5)])
    store.note("quick", 5)
    store.note("slow", 1)
    store.trim(["quick", "slow"])
    assert (store.missed_after(0), store.missed_after(1)) == (1, 0)
    with sqlite3.connect(tmp_path / "store.db") as database:
        database.execute("UPDATE events SET time = '2001-01-01T00:00:00Z' WHERE number < 4")
    store.trim(["quick", "slow"])
    assert (store.missed_after(1), [event.key for event in store.events_after(1, 9)]) == (2, ["/3", "/4"])


def denying(*paths, access="read", name="theirs", **resource):
    items = [{"accesses": [{"type": access}]}]
    return {"name": name, "resources": {"path": {"values": paths, **resource}}, "denyPolicyItems": items}


@pytest.mark.parametrize(
    ("known", "closed"),
    [
        ({"policies": [denying("/data/a/raw/")]}, ["/data/a/raw/x"]),
        ({"policies": [denying("/data/*/{USER}")]}, ["/data/a/raw/x", "/data/a/rawer"]),
        ({"policies": [denying("/data/a/raw", access="write"), denying("/", name="dms leavers")]}, []),
        ({"policies": [denying("/data/a/raw", isExcludes=True)]}, ["/data/a/raw/x", "/data/a/rawer"]),
        ({"tagPolicies": {"policies": [{**denying(), "resources": {"tag": {}}}]}}, ["/data/a/raw/x", "/data/a/rawer"]),
        ({"securityZones": {"z": {"resources": [{"path": ["/data/a/raw"]}]}}}, ["/data/a/raw/x"]),
    ],
)
def test_what_ranger_may_deny_counts_as_closed(monkeypatch, tmp_path, known, closed):
    for name in ("CACHE", "IN_FORCE"):
        monkeypatch.setattr(ranger_plugin, name, tmp_path / "policies.json")
    ranger_plugin.CACHE.write_text(json.dumps({"policyVersion": 1, **known}))
    patterns = ranger_plugin.closed_paths()
    assert [
        path for path in ("/data/a/raw/x", "/data/a/rawer") if any(fnmatchcase(path, p) for p in patterns)
    ] == closed


def test_program_for_a_host_brings_all_that_it_imports(tmp_path):
    for path, spec in host_programs.files_of("extensions/catalogue/follower.py", "trial").items():
        (file := tmp_path / path.removeprefix("/usr/local/lib/dms/trial/")).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(spec["content"])
    program = "from dms.extensions.catalogue import follower, hdfs_source; print(follower.__file__)"
    assert subprocess.check_output([sys.executable, "-S", "-c", program], text=True).startswith(str(tmp_path))
