"""What a host's share of a backup records. PostgreSQL and restic are stood in for."""

import json
from urllib.parse import unquote

from ansible_collections.dms.platform.plugins.module_utils.backup import databases, job, state
from dmsctl.commands.backup import left_out

SIZES = {"postgres": 1, "keycloak": 20, "ranger": 300, "by_hand": 4000}


def store(name):
    return {"name": name, "kind": "databases", "folders": [], "databases": [name], "units": []}


def test_database_that_no_store_has_counts_once_on_a_host_with_two_stores(monkeypatch, tmp_path):
    records = []

    def restic(*arguments):
        tags = (argument for argument in arguments if argument.startswith("--tag=record="))
        records.extend(json.loads(unquote(tag.removeprefix("--tag=record="))) for tag in tags)
        return '{"snapshot_id": "0"}'

    monkeypatch.setattr(databases, "psql", lambda query, database=None: json.dumps({} if database else SIZES))
    monkeypatch.setattr(state, "note_continued", lambda name: None)
    monkeypatch.setattr(state, "_LAST", tmp_path / "last.json")
    own = {"stores": [store("keycloak"), store("ranger")], "renewed": {}}
    settings = {"environment": "ours", "leader": "one", "hosts": {"one": own}}

    job.Job(restic, settings, "one", on_demand=True).save_stores("first", [])

    assert [list(record["databases"]) for record in records] == [["keycloak"], ["ranger"]]
    assert left_out(records) == {"the database by_hand": 4000}
