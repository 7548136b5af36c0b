"""The generated policies, judged by Ranger's own engine."""

import itertools
import json
import random
import subprocess
import zipfile
from pathlib import Path

import pytest

from dmsctl import governance, policies
from dmsctl.artifacts import maven
from dmsctl.environment import Environment

RANGER = ("ranger-plugins-common", "ranger-audit-core", "ranger-authz-api", "ranger-common-utils", "ugsync-util")
JARS = [
    *(f"org.apache.ranger:{name}:2.9.0" for name in RANGER),
    *(f"org.apache.hadoop:hadoop-client-{half}:3.4.2" for half in ("api", "runtime")),
    *(f"com.fasterxml.jackson.core:jackson-{part}:2.17.2" for part in ("core", "databind", "annotations")),
    "org.apache.hadoop.thirdparty:hadoop-shaded-guava:1.4.0",
    "commons-collections:commons-collections:3.2.2",
    "commons-io:commons-io:2.16.1",
    "org.apache.commons:commons-lang3:3.19.0",
    "org.slf4j:slf4j-api:1.7.36",
]
ORGANIZATIONS, PEOPLE = ["fires", "air", "centre"], ["ana", "anabel", "bence", "eva", "otto"]
PATHS = ["/data/a", "/data/ab", "/data/A", "/data/a b", "/data/deep/er/100% Győr$", "/top", "/username"]


@pytest.fixture(scope="module")
def jars(tmp_path_factory):
    maven.hashes(JARS, scratch := tmp_path_factory.mktemp("engine"))
    return scratch / "jars"


def allowed(jars, topology, requests):
    """A request is a user, their groups, an access, a path and its owner."""
    definition = zipfile.Path(jars / "ranger-plugins-common-2.9.0.jar", "service-defs/ranger-servicedef-hdfs.json")
    download = {
        "serviceName": policies.SERVICE,
        "policyVersion": 1,
        "serviceDef": json.loads(definition.read_bytes()),
        "policies": [{**policy, "id": number} for number, policy in enumerate(policies.policies(topology), 1)],
    }
    lines, nested = [json.dumps(download)], governance.access_groups(topology)
    for user, groups, *rest in requests:  # the directory adds the groups that hold the user or one of theirs
        further = [group for group, members in nested.items() if {user, *groups.split(",")} & {*members}]
        lines.append("\t".join([user, ",".join([groups, *further]), *rest]))
    command = ["java", "-classpath", jars / "*", Path(__file__).with_name("Decide.java")]
    done = subprocess.run(command, input="\n".join(lines), capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0, done.stderr
    return {request for request, answer in zip(requests, done.stdout.split(), strict=True) if answer == "true"}


def random_platform(seed):
    chance, names = random.Random(seed), [*ORGANIZATIONS, *PEOPLE, "project"]

    def some(choices):
        return chance.sample(choices, chance.randint(0, 2))

    return {
        "domain": "a.test",
        "hosts": {"one": {"services": ["kerberos", "keycloak", "namenode", "datanode", "ranger"]}},
        "organizations": {name: {} for name in ORGANIZATIONS},
        "users": {name: {"organizations": dict.fromkeys(some(ORGANIZATIONS), "member")} for name in PEOPLE},
        "collections": {
            f"c{n}": {"path": path, "read": some(names), "write": some(names)} for n, path in enumerate(PATHS)
        },
    }


def promised(platform, user, groups, access, path, owner):
    """What the manual says, with no word of Ranger."""
    if "dms-disabled" in groups or "/data/a/.snapshot/a@backup" in path:
        return False
    for entry in platform["collections"].values():
        if f"{path}/".startswith(f"{entry['path']}/"):
            return bool({user, *groups.split(",")} & {*entry["write"], *(entry["read"] if access != "write" else ())})
    if path in ("/", "/user", "/data", "/data/deep", "/data/deep/er"):
        return access != "write"
    return path == "/tmp" or f"{path}/".startswith(f"/user/{user}/") or (path.startswith("/tmp/") and owner == user)


@pytest.mark.parametrize("seed", range(3))
def test_policies_grant_what_the_file_says_and_nothing_else(jars, tmp_path, seed):
    (tmp_path / "platform.yml").write_text(json.dumps(platform := random_platform(seed)))
    callers = [(name, ",".join(["project", *user["organizations"]])) for name, user in platform["users"].items()]
    callers += [("ana", "dms-disabled"), ("dms-verify", "dms-verify")]
    folders = [*PATHS, "/user", "/user/ana", "/user/anabel", "/data", "/data/deep", "/data/deep/er", "/tmp", "/tmpx"]
    paths = ["/", *(folder + rest for folder in folders for rest in ("", "x", "/file", "/.snapshot/old/x/y"))]
    paths += ["/data/a/.snapshot/a@backup", "/data/a/.snapshot/a@backup/x/y"]
    combinations = itertools.product(callers, ("read", "write", "execute"), paths, ("ana", "hdfs"))
    requests = [(*caller, *rest) for caller, *rest in combinations]
    expected = {request for request in requests if promised(platform, *request)}
    assert len(requests) / 20 < len(expected) < len(requests) / 2
    assert allowed(jars, Environment(tmp_path).topology, requests) == expected
