import configparser
import importlib.util
import shlex
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from tests.texts import TEXT, sample

from dmsctl.formats import ckan_ini, hadoop_xml, java_properties, key_values, postgresql_conf, unit_file
from dmsctl.model.values import GB
from dmsctl.sizing import memory_mb
from dmsctl.units import render_unit

POSTGRES = max(Path("/usr/lib/postgresql").glob("*/bin/postgres"), default=None)
SETTINGS = {f"dms.key{number}": text for number, text in enumerate(["", *sample(200)])}


@given(TEXT)
def test_ini_value_reads_back(text):
    parser = configparser.ConfigParser()
    parser.read_string(ckan_ini({"app:main": {"key": text, "next": "kept"}}))
    assert (parser["app:main"]["key"], parser["app:main"]["next"]) == (text, "kept")
    assert "%(here)s" not in parser.get("app:main", "key", raw=True)


@given(TEXT)
def test_xml_value_reads_back(text):
    assert ElementTree.fromstring(hadoop_xml({"key": text}).encode()).findtext("property/value") == text


@pytest.mark.skipif(not shutil.which("javac"), reason="needs a JDK")
def test_java_reads_its_properties_back(run, tmp_path):
    (file := tmp_path / "a.properties").write_text(java_properties(SETTINGS))
    lines = run("java", Path(__file__).with_name("ReadProperties.java"), file).splitlines()
    assert {key: bytes.fromhex(value).decode() for key, value in (line.split("=") for line in lines)} == SETTINGS


@pytest.mark.skipif(not POSTGRES, reason="needs PostgreSQL's server")
def test_postgresql_reads_its_settings_back(run, tmp_path):
    (tmp_path / "postgresql.conf").write_text(postgresql_conf(SETTINGS))
    assert {key: run(POSTGRES, "-C", key, "-D", tmp_path).removesuffix("\n") for key in SETTINGS} == SETTINGS


@pytest.mark.parametrize("text", ["a\nUser=root", "a\rUser=root", "a\\"])
def test_value_that_would_leave_its_line_of_a_unit_is_refused(text):
    with pytest.raises(ValueError, match="would not stay on its line"):
        unit_file({"Unit": {"Description": text}})


def test_value_of_several_lines_is_refused_where_nothing_can_be_quoted():
    with pytest.raises(ValueError, match="several lines"):
        key_values({"a": "1\nb = 2"})


@given(TEXT.filter(lambda text: not {"\n", "\t"} & set(text)))
def test_unit_argument_stays_one_word(text):
    line = unit_file({"Service": {"ExecStart": [["/bin/echo", text]]}}).splitlines()[-1].removeprefix("ExecStart=")
    assert [word.replace("%%", "%").replace("$$", "$") for word in shlex.split(line)] == ["/bin/echo", text]
    assert "%" not in line.replace("%%", "")


def test_unit_that_keeps_data_needs_the_volume():
    description = {"description": "x", "service": {"ExecStart": ["/bin/x"], "ReadWritePaths": ["/srv/dms/x"]}}
    assert "AssertPathIsMountPoint=/srv/dms" in render_unit("x", description, [], has_volume=True)
    assert "MountPoint" not in render_unit("x", description, [], has_volume=False)


def test_heaps_follow_the_host_and_share_it():
    assert memory_mb("namenode", ["namenode"], 16 * GB) == 8192
    assert memory_mb("namenode", ["namenode"], 16 * GB - (30 << 20)) == 8192
    assert memory_mb("namenode", ["namenode"], 512 * GB) == 31 * 1024
    crowded = ["namenode", "secondary-namenode", "datanode", "solr", "postgresql"]
    assert sum(memory_mb(part, crowded, 16 * GB) for part in crowded) < 0.65 * 16 * 1024


def test_names_go_into_etc_hosts_and_out_again():
    spec = importlib.util.spec_from_file_location(
        "names", Path(__file__).parents[2] / "roles/host/files/merge_names.py"
    )
    spec.loader.exec_module(names := importlib.util.module_from_spec(spec))
    theirs = "127.0.0.1 localhost\n\n# note\n127.0.1.1 vm-7 nn # by cloud-init\n"
    merged = names.merge(theirs, "10.0.0.1 nn.a.test nn\n")
    live = [line.partition("#")[0].split() for line in merged.splitlines()]
    assert [line for line in live if line] == [
        ["10.0.0.1", "nn.a.test", "nn"],
        ["127.0.0.1", "localhost"],
        ["127.0.1.1", "vm-7"],
    ]
    assert names.merge(merged, "10.0.0.1 nn.a.test nn\n") == merged
    assert names.merge(merged, "") == theirs
