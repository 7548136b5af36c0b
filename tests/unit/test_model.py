import contextlib
from pathlib import Path

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dmsctl.environment import Environment
from dmsctl.model.problems import InvalidFile

REPOSITORY = Path(__file__).parents[2]
PORTAL = "domain: a.test\nhosts:\n  web: {services: [ckan]}\n"
CLEAN = """\
domain: a.test
hosts:
  web: {services: [ckan], volume: 40 GB, public: true}
  nn: {services: [namenode, kerberos]}
  dn: {services: [datanode], count: 2}
ckan:
  title: Győr
"""


def problems(environment):
    with pytest.raises(InvalidFile) as invalid:
        environment.topology  # noqa: B018
    return [(problem.line, f"{problem.message} {problem.advice}") for problem in invalid.value.problems]


@pytest.mark.parametrize(
    "file", [*REPOSITORY.glob("inventories/*/platform.yml"), *REPOSITORY.glob("molecule/*/platform.yml")]
)
def test_shipped_environments_are_valid(file):
    assert Environment(file.parent).topology.hosts


def test_counts_expand_and_services_bring_their_parts(write):
    topology = write(CLEAN).topology
    assert list(topology.hosts) == ["web", "nn", "dn-1", "dn-2"]
    assert topology.hosts["web"].parts == [
        *("host", "kerberos-client", "hdfs-client"),
        *("postgresql", "redis", "solr", "ckan", "nginx"),
    ]
    assert (topology.realm, topology.replication) == ("A.TEST", 2)


def test_variable_overrides_the_file_and_is_named_in_mistakes(write, monkeypatch):
    monkeypatch.setenv("DMSCTL_SET", "{hosts: {dn: {count: 3}, web: null}}")
    assert list(write(CLEAN).topology.hosts) == ["nn", "dn-1", "dn-2", "dn-3"]
    monkeypatch.setenv("DMSCTL_SET", "{ckan: {max_upload: lots}}")
    assert "It is set in DMSCTL_SET." in problems(write(CLEAN))[0][1]


def test_every_mistake_is_listed_once_at_its_line(write):
    found = problems(
        write("""\
        provder: lab
        domain: a.test
        hosts:
          web: {servces: [ckan], volume: 40}
          nn: {services: [namenode]}
          dn: {services: [data-node], count: 2, public: maybe}
        ckan:
          max_upload: lots
          title: A
          title: B
        hdfs:
          replication: 3
        """)
    )
    expected = [
        (1, "Did you mean provider?"),
        (4, "Did you mean services?"),
        (4, "is '40', which is not a size"),
        (5, "namenode needs kerberos"),
        (6, "Write true or false."),
        (6, "Did you mean datanode?"),
        (8, "not a size"),
        (10, "given twice; the first is on line 9"),
        (12, "hdfs.replication is 3, but there are 2 DataNodes"),
    ]
    assert len(found) == len(expected), found
    for line, words in expected:
        assert any(at == line and words in message for at, message in found), (line, words, found)


@pytest.mark.parametrize("typed", ["no", "2024", "2.10", "010", "12:30", "2024-01-02", "1e3", "0x1F", "True", ".inf"])
def test_text_stays_as_typed(write, typed):
    ckan = write(f"{PORTAL}ckan:\n  title: {typed}\n  settings:\n    a.b: {typed}\n").platform.ckan
    assert (ckan.title, ckan.settings["a.b"]) == (typed, typed)


@pytest.mark.parametrize(
    "typed", ["10 GB", "10GB", "10 GiB", "10g", "10240 MB", "10\u00a0gb", "10737418240 B", "10.0 G"]
)
def test_sizes_are_binary_however_they_are_spelt(write, typed):
    assert write(f"{PORTAL}ckan:\n  max_upload: {typed}").platform.ckan.max_upload == 10 << 30


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        f"---\n{CLEAN}\n\n...\n".encode(),
        CLEAN.replace("\n", "  \n").rstrip().encode(),
        CLEAN.replace("[ckan]", "ckan").replace("true", "Yes").replace("2}", "'2'}").encode(),
        f"{CLEAN}hdfs:\nlab:\n".encode(),
        CLEAN.replace("{services: [datanode], count: 2}", "{<<: {services: [datanode], count: 9}, count: 2}").encode(),
    ],
)
def test_file_as_people_save_it_means_the_same(write, saved):
    clean = write(CLEAN).platform.model_dump()
    assert write(saved).platform.model_dump() == clean


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        ("", 1, "is missing"),
        ("- a\n", 1, "has no keys"),
        (CLEAN.encode("cp1250"), 7, "Save the file as UTF-8"),
        (CLEAN.replace("  nn", "\tnn"), 4, "tab"),
        (CLEAN.replace("  title", "\u00a0\u00a0title"), 7, "non-breaking"),
        (CLEAN.replace("domain: ", "domain:\u00a0"), 1, "non-breaking"),
        (f"```yaml\n{CLEAN}```", 1, "Markdown fence"),
        (f"{CLEAN}---\n{CLEAN}", 9, "single document"),
        (f"{PORTAL}ckan: {{title: Data, open}}", 4, "text with a comma needs quotes"),
        (f"{PORTAL}ckan:\n  title: #1 portal", 5, "starts with # needs quotes"),
        (f"{PORTAL}ckan:\n  title: {{{{ name }}}}", 5, "quotes"),
        (f"{PORTAL}ckan:\n  title: !vault abc", 5, "YAML tag"),
        (f'{PORTAL}ckan:\n  title: "a\\0"', 5, "control character"),
        (f"{PORTAL}ckan:\n  max_upload: 1,5 GB", 5, "not a size"),
        (f"{PORTAL}ckan:\n  max_upload: 1.500 GB", 5, "thousands or decimals"),
        (f"{PORTAL}ckan:\n  max_upload: 0.1 GB", 5, "Write 102 MB or 103 MB"),
        (f"{PORTAL}ckan:\n  version: 2.11.0", 5, "not a CKAN 2.12 release"),
        (f"{PORTAL}ckan:\n  settings:\n    ckan.max_resource_size: 5", 6, "Set ckan.max_upload"),
        (f"{PORTAL}ckan:\n  settings:\n    ckan:\n      locale_default: en", 6, "whole key on one line"),
        (f"{PORTAL}ckan:\n  schemas: [gone.yaml]", 5, "cannot be read"),
        (f"{PORTAL}ckan:\n  extensions: [--index-url x]", 5, "not a Python requirement"),
        (f"{CLEAN}hdfs:\n  settings: {{hadoop.security.authentication: simple}}", 9, "set by the platform"),
        (f"{PORTAL}  Web_2: {{}}", 4, "lower-case"),
        (f"{PORTAL}  two: {{services: [ckan]}}", 4, "ckan is on 2 hosts"),
        (f"{CLEAN}".replace("ckan:\n  title: Győr", "  dn-2: {}"), 6, "both make dn-2"),
        (CLEAN.replace("count: 2", "count: 010"), 5, "whole number"),
        (CLEAN.replace("count: 2", "count:2"), 5, "space after the colon"),
        (f"{CLEAN}  max_upload: 50 GB", 8, "volume is 40 GB"),
        (f"provider: openstack\n{CLEAN}", 1, "openstack.ssh_from is missing"),
        (f"provider: openstack\n{PORTAL}", 3, "No host is public"),
        (f"provider: openstack\n{CLEAN.replace('40 GB', '40.5 GB')}", 4, "whole number of GB"),
        (f"provider: openstack\n{CLEAN}operators: [ssh-ed25519 cut-short]", 9, "not an SSH public key"),
        (CLEAN.replace("public: true", "flavor: big"), 3, "only for the openstack provider"),
        (f"provider: static\n{PORTAL}", 4, "has no address"),
        (f"provider: static\n{PORTAL[:-2]}, address: 192.0.2.1, device: /dev/sdb}}", 4, "change at a reboot"),
        ("a: " + "[" * 100_000, 1, "nest"),
        ("a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9)), None, "Aliases"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_mistake_is_named_at_its_line(write, content, line, words):
    found = problems(write(content))
    assert any(line in (at, None) and words in message for at, message in found), found


_WORDS = st.sampled_from(
    [
        "domain",
        "hosts",
        "services",
        "count",
        "ckan",
        "hdfs",
        "archive",
        "url",
        "sha256",
        "settings",
        "secret",
        "provider",
        "static",
        "a.test",
        "web",
        "2",
        "datanode",
        "organizations",
        "editor",
    ]
)
_ANYTHING = st.recursive(
    st.none() | _WORDS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_WORDS, inner, max_size=4)
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(
        ["hosts", "ckan", "hdfs", "static", "domain", "provider", "web", "users", "organizations", "project"]
    ),
    _ANYTHING,
)
def test_any_shape_is_read_or_refused_but_never_crashes(write, key, value):
    data = yaml.safe_load(CLEAN)
    (data["hosts"] if key == "web" else data)[key] = value
    with contextlib.suppress(InvalidFile):
        assert write(yaml.safe_dump(data)).topology.hosts


@pytest.mark.parametrize("line", ["services: ckann", "services: xyzzy"])
def test_mistake_in_one_value_that_stands_for_a_list_is_named(write, line):
    [(number, message)] = problems(write(f"domain: a.test\nhosts:\n  one:\n    {line}"))
    assert (number, "unknown service" in message) == (4, True)
