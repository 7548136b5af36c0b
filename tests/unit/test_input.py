"""Files as editors, chats and merges leave them, and files that are far too much."""

import json
import os
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from tests.unit.test_model import CLEAN, REPOSITORY, problems

from dmsctl.environment import find_environment
from dmsctl.errors import BadInput
from dmsctl.inventory import Inventory
from dmsctl.model.problems import InvalidFile

REFERENCE = (REPOSITORY / "inventories/reference/platform.yml").read_bytes()
ALIAS_BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9))
MERGE_BOMB = "a0: &a0 {}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [{f'*a{n}, ' * 9}]}}\n" for n in range(9))


@pytest.mark.parametrize(
    "saved",
    [
        f"{CLEAN}---\n".encode(),
        f"\ufeff{CLEAN}".replace("\n", "\r\n").encode("utf-16-be"),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace(": ", ":\t").encode(),
    ],
)
def test_file_means_the_same(write, saved):
    clean = write(CLEAN).platform.model_dump()
    assert write(saved).platform.model_dump() == clean


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        (CLEAN.replace("  nn", "\tnn").encode("utf-16"), 4, "tab"),
        (CLEAN.encode("utf-16-le"), 1, "Save the file as UTF-8"),
        (CLEAN.replace("  nn", "<<<<<<< HEAD\n  a: {}\n=======\n  b: {}\n>>>>>>> main\n  nn"), 4, "merge conflict"),
        (f"{CLEAN}  settings:\n    ckan.locale_default: \u201cen\u201d", 9, "curly quotes"),
        (CLEAN.replace("Győr", "\u201cData: open\u201d"), 7, "curly quotes"),
        (CLEAN.replace("a.test", "\u2018a.test\u2019"), 1, "curly quotes"),
        (CLEAN.replace("40 GB", "40,5 GB"), 3, "comma"),
        (CLEAN.replace("hosts", "Hosts").replace("40 GB", "lots"), 3, "not a size"),
        (f"provider: openstack\n{CLEAN}operators:\n  ana: cut short", 10, "operators.ana has something"),
        (CLEAN.replace("[ckan]", "[CKAN]"), 3, "Did you mean ckan?"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_cause_is_named_at_its_line(write, content, line, words):
    found = problems(write(content))
    assert any(at == line and words in message for at, message in found), found


def test_quotation_stays_in_a_title_and_inside_straight_quotes(write):
    ckan = write(CLEAN.replace("Győr", "\u201cA\u201d") + "  settings: {a: '\u201cb\u201d'}").platform.ckan
    assert (ckan.title, ckan.settings["a"]) == ("\u201cA\u201d", "\u201cb\u201d")


EXCESS = {
    "bytes": ("#" * (5 << 20), "larger than 4 MB"),
    "values": (f"a: [{'1,' * 200_000}]", "200,000 values"),
    "aliases": (ALIAS_BOMB, "Aliases"),
    "merges": (MERGE_BOMB, "Aliases"),
    "itself": ("a: &a {<<: *a}", "Aliases"),
    "long value": (f"a: &a {'x' * (1 << 20)}\nb: [*a, *a, *a, *a]", "Aliases"),
    "repeated keys": (f"a: &a {{{'k: 1, ' * 1000}}}\nb: [{'*a, ' * 1000}]", "Aliases"),
    "long key": (f"{CLEAN}? {'k' * 2000}\n: 1", "2,000 characters"),
    "hosts": ("domain: a.test\nhosts:\n" + "".join(f"  h{n}: {{count: 2000}}\n" for n in range(6)), "12,000 hosts"),
}


@pytest.mark.parametrize("what", EXCESS)
def test_excess_is_refused_in_one_message(only_problem, what):
    content, words = EXCESS[what]
    assert words in only_problem(content)


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir])
def test_pipe_or_folder_is_not_read(write, make):
    environment = write(f"{CLEAN}  schemas: a.yaml\n  certificate: a.pem")
    for name in ("a.yaml", "a.pem"):
        make(environment.folder / name)
    assert ["not a regular file" in message for _, message in problems(environment)] == [True, True]
    environment.file.unlink()
    make(environment.file)
    assert "not a regular file" in problems(find_environment("trial"))[0][1]


def test_metadata_schema_has_the_same_limits(write):
    environment = write(f"{CLEAN}  schemas: a.yaml")
    (environment.folder / "a.yaml").write_text(f"dataset_type: a\n{ALIAS_BOMB}")
    assert "Aliases" in problems(environment)[0][1]


@pytest.mark.parametrize("name", ["platform.yaml", "platform.yml.txt", "Platform.YML"])
@pytest.mark.parametrize("given", [None, "trial", "inventories/trial/{}"])
def test_file_under_another_name_is_pointed_out(write, name, given):
    file = write(CLEAN).file
    file.rename(file.with_name(name))
    with pytest.raises(BadInput, match=f"{name} is not named platform.yml"):
        find_environment(given and given.format(name))


def test_thousands_of_unknown_names_are_all_listed_in_short_messages(write):
    users = "".join(f"  user{n}: {{organizations: {{x{n}: member}}}}\n" for n in range(1000))
    organizations = "".join(f"  team{n}:\n" for n in range(1000))
    found = problems(
        write(f"{CLEAN.replace('kerberos', 'kerberos, keycloak')}users:\n{users}organizations:\n{organizations}")
    )
    assert [line for line, _ in found] == list(range(9, 1009))
    assert max(len(message) for _, message in found) < 1000


def test_only_the_hosts_that_use_lists_of_all_hosts_get_them(write):
    def variables(count):
        text = CLEAN.replace("count: 2", f"count: {count}, availability_zones: [a, b]")
        inventory = Inventory(write(text))
        return {name: inventory.variables(inventory.topology.hosts[name])["dms"] for name in ("dn-1", "nn")}

    few, many = variables(3), variables(30)
    assert few["dn-1"] == many["dn-1"] and many["dn-1"]["hdfs"]["has_racks"]
    assert len(many["nn"]["hdfs"]["datanodes"]) == len(many["nn"]["hdfs"]["racks"]) == 30
    assert "dn-30.a.test" in json.dumps(many["nn"]["kerberos"]["principals"])


_PIECES = st.sampled_from(
    [
        *(bytes([sign]) for sign in b":-,[]{}#&*!|>?'\"%@\\\t\n\r \0\xff"),
        *(b"", b"null", b"<<: ", b"&a ", b"*a", b"---\n", b"!!set ", b"!!null ", b"\n  ", b": ", b"[]", b"{}"),
        *(b"0", b"hosts", b"count", b"ckan", b"ana", b"[[a]]", b"{a: b}", b"\xc2\xa0", b'"\\ud800"'),
    ]
)
_EDITS = st.lists(st.tuples(st.randoms(use_true_random=True), st.integers(0, 3), _PIECES), min_size=1, max_size=4)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=300)
@given(_EDITS)
def test_no_edit_of_a_valid_file_ends_in_a_traceback(write, edits):
    words = re.split(rb"([\w./@-]+)", REFERENCE)
    for random, length, piece in edits:
        start = random.randrange(len(words))
        words[start : start + length] = [piece]
    try:
        assert write(b"".join(words)).topology.hosts
    except InvalidFile as invalid:
        assert invalid.problems and all(problem.line > 0 for problem in invalid.problems)
