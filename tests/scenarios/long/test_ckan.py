import html
import json

import pytest
from tests.scenarios.deployment import eventually

TITLE = "{{ 7*7 }} 100% <b>&\"' $(id) %(here)s Győr"
ABOUT = "# Heading\n\n  indented; and 50%\n; last"
SCHEMA = """
dataset_type: dataset
dataset_fields:
  - {field_name: title, preset: title}
  - {field_name: name, preset: dataset_slug}
  - {field_name: owner_org, preset: dataset_organization}
  - {field_name: pilot, label: "Pilot {{ 7*7 }}", required: true}
resource_fields:
  - {field_name: url, preset: resource_url_upload}
  - {field_name: format}
"""
PROJECT = """
[project]
name = "ckanext-echo"
version = "1"
dependencies = ["iniconfig"]
entry-points."ckan.plugins".echo = "echo:Echo"
"""
PLUGIN = """
import iniconfig, tomli_w
import ckan.plugins as plugins

class Echo(plugins.SingletonPlugin):
    plugins.implements(plugins.IActions)

    def get_actions(self):
        return {"echo": lambda context, data: plugins.toolkit.config[data["key"]]}
"""


def loaded(portal, resource):
    job = portal.call("xloader_status", resource_id=resource["id"])
    return job if job["status"] in ("complete", "error") else None


def test_table_is_queried_only_by_those_who_may_read_it(portal, tmp_path):
    dataset = portal.dataset(private=True)
    (file := tmp_path / "salaries.csv").write_text("name,salary\na,1\nb,2\n")
    resource = portal.upload(dataset, file)[1]["result"]
    assert eventually(lambda: loaded(portal, resource))["status"] == "complete"

    member, outsider = portal.user_token(dataset["owner_org"]), portal.user_token()
    table = f'"{resource["id"]}"'
    assert len(portal.call("datastore_search_sql", token=member, sql=f"SELECT * FROM {table}")["records"]) == 2
    for sql in (
        f"SELECT * FROM {table}",
        f"SELECT (SELECT max(salary) FROM {table})",
        f"SELECT query_to_xml('SELECT * FROM {table}', true, true, '')",
        "SELECT most_common_vals, histogram_bounds FROM pg_stats",
    ):
        assert portal.attempt("datastore_search_sql", token=outsider, sql=sql)[0] == 403, sql
    words = f"SELECT to_tsvector(string_agg(name, $q$ $q$)) FROM {table}"
    rewrite = f"SELECT $q$a$q$::tsquery, plainto_tsquery(max(name)) FROM {table}"
    for sql in (f"SELECT ts_rewrite('a'::tsquery, '{rewrite}')", f"SELECT ('{words}'::text).ts_stat"):
        status, reply = portal.attempt("datastore_search_sql", token=None, sql=sql)
        assert status in (403, 409), reply
    assert portal.attempt("datastore_search_sql", token=member, sql=f"DELETE FROM {table}")[0] != 200
    assert portal.call("datastore_search", resource_id=resource["id"])["total"] == 2


def test_loader_gives_an_editor_neither_the_search_index_nor_its_token(lab, portal):
    url = "http://127.0.0.1:8983/solr/ckan/select?q=*:*&wt=csv"
    resource = portal.call("resource_create", package_id=portal.dataset()["id"], url=url, format="CSV")
    job = eventually(lambda: loaded(portal, resource))
    assert job["status"] == "error"
    assert "401" in json.dumps(job)
    assert lab.secret("ckan/xloader-token") not in json.dumps(job)


def test_solr_outage_does_not_show_its_password(lab, portal):
    lab.ssh("ckan", "systemctl stop solr")
    try:
        status, reply = portal.attempt("package_search", token=None)
        assert status != 200
        assert lab.secret("solr/password") not in reply + lab.dmsctl("logs", "ckan").stdout
    finally:
        lab.dmsctl("apply", "--limit", "ckan", "--tags", "solr")


def test_foreign_solr_schema_is_refused_and_a_lost_index_is_rebuilt(lab, portal):
    portal.dataset()
    count = lambda: portal.call("package_search", include_private=True)["count"]  # noqa: E731
    before, schema = count(), "/etc/solr/ckan/conf/schema.xml"
    lab.ssh("ckan", f"systemctl stop solr; rm -r /srv/dms/solr/*; sed -i s/ckan-2.12/ckan-2.11/ {schema}")
    lab.ssh("ckan", "systemctl start solr")
    eventually(lambda: portal.attempt("package_search")[0] == 200)
    message = lab.refusal("apply", "--limit", "ckan", "--tags", "ckan", "--skip-tags", "solr")
    assert "schema ckan-2.11, but this CKAN needs ckan-2.12" in message

    assert count() == 0
    assert lab.changes("apply", "--limit", "ckan") >= {("ckan", "restart", "solr"), ("ckan", "rebuild", "search index")}
    assert count() == before


@pytest.mark.release
def test_own_extension_schema_settings_and_secrets_arrive_as_typed(lab, portal):
    (extension := lab.folder / "ckanext-echo").mkdir()
    (extension / "pyproject.toml").write_text(PROJECT)
    (extension / "echo.py").write_text(PLUGIN)
    (lab.folder / "dataset.yaml").write_text(SCHEMA)
    settings = {"ckan.site_about": ABOUT, "smtp.password": {"secret": "smtp/password"}, "echo.token": "typed-in-here"}
    ckan = {"title": TITLE, "max_upload": "64 MB", "settings": settings, "schemas": ["dataset.yaml"]}

    with lab.edited("ckan", {**ckan, "extensions": ["./ckanext-echo", "tomli-w>=1"], "plugins": ["echo"]}):
        assert "dmsctl secret set" in lab.refusal("apply", code=2)
        lab.dmsctl("secret set", "smtp/password", stdin=" {{ 7*7 }}%\n")
        done = lab.dmsctl("apply", "--verify", "-vvvv")
        assert "typed-in-here" not in done.stdout + done.stderr + lab.dmsctl("show").stdout
        arrived = {key: portal.call("echo", key=key) for key in settings}
        assert arrived == {"ckan.site_about": ABOUT, "smtp.password": " {{ 7*7 }}%", "echo.token": "typed-in-here"}
        assert TITLE in html.unescape(portal.request("/")[1])
        assert "pilot" in portal.attempt("package_create", name="no-pilot")[1]
        assert {path.name for path in extension.iterdir()} == {"pyproject.toml", "echo.py"}
        assert "://" not in next((lab.folder / "locks").iterdir()).read_text()

    lab.dmsctl("apply", "--limit", "ckan")
    assert [action for _, action, resource in lab.changes("prune", "--yes") if "/ckan-" in resource] == ["delete"]
    assert lab.unhealthy() == {}
