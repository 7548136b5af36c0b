"""The manual's tables and the editors' schema follow the model."""

import json
import re
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft7Validator
from tests.unit.test_model import CLEAN, REPOSITORY, problems

from dmsctl import editor_schema
from dmsctl.model.schema import Platform
from dmsctl.reference.json_schema import json_schema
from dmsctl.reference.keys import keys_of
from dmsctl.reference.page import with_current_tables

PAGE = (REPOSITORY / "docs/settings.md").read_text()
EDITOR = Draft7Validator(json.loads(editor_schema.SHIPPED.read_text()))


def keys_below(section):
    for key in keys_of(section):
        yield key
        shape = key.shape if key.shape.kind or key.shape.section else key.shape.entries
        if shape.section:
            yield from keys_below(shape.section)


def test_nothing_is_stale():
    assert with_current_tables(PAGE) == PAGE, "run make reference"
    assert json_schema() == editor_schema.SHIPPED.read_text(), "run make reference"


def test_manual_has_every_key():
    for key in keys_below(Platform):
        assert re.search(rf"[`.]{key.name}` \|.* {re.escape(key.meaning.removesuffix('.'))} \|", PAGE), key.name


def test_each_default_can_be_typed_as_it_is_shown():
    Draft7Validator.check_schema(EDITOR.schema)
    for key in keys_below(Platform):
        if key.default is not None and (kind := key.shape.kind):
            assert kind.parse(str(key.default)) == key.field.default
            Draft7Validator(kind.typed).validate(key.default)


@pytest.mark.parametrize(
    "file", [*REPOSITORY.glob("inventories/*/platform.yml"), *REPOSITORY.glob("molecule/*/platform.yml")]
)
def test_shipped_environments_name_the_schema_and_meet_it(file):
    named = re.match(r"# yaml-language-server: \$schema=(.+)", text := file.read_text())[1]
    assert (file.parent / named).samefile(editor_schema.SHIPPED)
    EDITOR.validate(yaml.safe_load(text))


@pytest.mark.parametrize(
    "more",
    [
        "protected: 'Yes'",
        "hdfs:\nlab:\nusers:",
        "java: {version: 17.10}",
        "hdfs: {replication: '2', home_quota: 1.5tib, allow_from: 192.0.2.0/24, settings: {a.b: 1, c: false}}",
        "kerberos: {allow_from: , realm: }",
        "backup: {repository: /mnt/b, every: 12 Hours, keep: 3}",
        "collections: {2024: {snapshots: {every: week}}}",
        "  settings: {smtp.password: {secret: smtp/password}}",
    ],
)
def test_editor_accepts_what_validate_accepts(write, more):
    assert write(CLEAN + more).topology.hosts
    EDITOR.validate(json.loads(json.dumps(yaml.safe_load(CLEAN + more))))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("domain", "domian"),
        ("title", "titel"),
        ("count: 2", "count: 0"),
        ("40 GB", "40"),
        ("40 GB", "1,5 GB"),
        ("true", "maybe"),
        ("[ckan]", "[ckn]"),
        ("[ckan]", "ckn"),
        ("web", "Web"),
        ("title: Győr", "version: 2.11.0"),
        ("title: Győr", "archive: {url: a}"),
        ("title: Győr", "settings: {a: {b: c}}"),
    ],
)
def test_editor_marks_what_validate_refuses(write, old, new):
    assert problems(write(text := CLEAN.replace(old, new)))
    assert not EDITOR.is_valid(yaml.safe_load(text))


def test_init_writes_the_schema_that_its_file_names(run):
    run("dmsctl", "init", "trial")
    text = Path("inventories/trial/platform.yml").read_text()
    assert text.startswith("# yaml-language-server: $schema=platform.schema.json\n")
    assert Path("inventories/trial/platform.schema.json").read_text() == run("dmsctl", "schema")
    EDITOR.validate(yaml.safe_load(text))


def test_copy_is_renewed_only_beside_a_file_that_asks_for_it(write):
    editor_schema.refresh(environment := write(CLEAN))
    copy = environment.folder / "platform.schema.json"
    assert not copy.exists()
    copy.write_text("{}")
    editor_schema.refresh(write(f"# yaml-language-server: $schema=platform.schema.json\n{CLEAN}"))
    assert copy.read_bytes() == editor_schema.SHIPPED.read_bytes()
