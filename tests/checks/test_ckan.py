import json
import time
import uuid

import pytest

pytestmark = pytest.mark.service("ckan")

CSV = "city,reading\nGyőr,12\nMálaga,30\nPoznań,7\n"
LOAD_TIMEOUT = 180

# What purging leaves in CKAN's tables.
FORGET = """
DELETE FROM activity WHERE object_id IN (:'dataset', :'organization');
DELETE FROM task_status WHERE entity_id = :'resource';
DELETE FROM jobs WHERE job_id IN (SELECT job_id FROM metadata WHERE key = 'resource_id' AND value = :'resource');
"""


class Portal:
    def __init__(self, platform):
        self.platform, self.client = platform, platform.client_of("ckan")
        self.host = platform.host(self.client)
        self.url = f"https://{platform.topology.ckan_hostname}"
        self.token = platform.put_secret(self.client, "ckan/api-token", prefix="Authorization: ")

    def request(self, path, *options, signed_in=True):
        login = ["-H", f"@{self.token}"] if signed_in else []
        return self.platform.curl(self.client, self.url + path, *options, *login)

    def attempt(self, action, *, signed_in=True, **arguments):
        options = ("-H", "Content-Type: application/json", "--data-raw", json.dumps(arguments))
        return self.request(f"/api/3/action/{action}", *options, signed_in=signed_in)

    def call(self, action, **arguments):
        return result_of(*self.attempt(action, **arguments))


def result_of(status, body):
    assert status == 200, body
    return json.loads(body)["result"]


def forget(platform, **ids):
    host = platform.running("ckan").name
    variables = [f"--set={key}={ids.get(key, '')}" for key in ("organization", "dataset", "resource")]
    psql = "cd / && runuser -u ckan -- psql --set=ON_ERROR_STOP=1 %s %s %s ckan < %s"
    platform.host(host).check_output(psql, *variables, platform.put(host, FORGET))


@pytest.fixture(scope="module")
def portal(platform):
    return Portal(platform)


@pytest.fixture(scope="module")
def organization(platform, portal):
    made = portal.call("organization_create", name=f"dms-verify-{uuid.uuid4().hex}", **required(portal, "organization"))
    yield made
    portal.call("organization_purge", id=made["id"])
    forget(platform, organization=made["id"])


def required(portal, kind, section=None):
    """Return values for the fields that an operator's schema insists on."""
    status, body = portal.attempt(f"scheming_{kind}_schema_show", type=kind)
    fields = result_of(status, body).get(section or "fields", []) if status == 200 else []
    return {
        field["field_name"]: example_of(field)
        for field in fields
        if field.get("required") and field["field_name"] not in ("name", "owner_org", "url", "private")
    }


def example_of(field):
    if choices := field.get("choices"):
        return choices[0]["value"]
    hints = " ".join(str(field.get(key, "")) for key in ("preset", "validators", "field_name"))
    examples = {"date": "2020-01-01", "email": "verify@example.org", "url": "https://example.org", "int": "1"}
    return field.get("default") or next((value for hint, value in examples.items() if hint in hints), "verify")


@pytest.fixture(scope="module")
def dataset(platform, portal, organization):
    fields = {**required(portal, "dataset", "dataset_fields"), "name": organization["name"], "private": True}
    made = portal.call("package_create", **fields, owner_org=organization["id"])
    yield made
    portal.call("dataset_purge", id=made["id"])
    forget(platform, dataset=made["id"])


@pytest.fixture(scope="module")
def resource(platform, portal, dataset):
    fields = {**required(portal, "dataset", "resource_fields"), "package_id": dataset["id"], "format": "CSV"}
    form = [word for name, value in fields.items() for word in ("--form-string", f"{name}={value}")]
    file = platform.put(portal.client, CSV, "readings.csv")
    made = result_of(*portal.request("/api/3/action/resource_create", *form, "-F", f"upload=@{file}"))
    yield made
    wait_for_loader(portal, made)
    portal.attempt("datastore_delete", resource_id=made["id"], force=True)
    folder = f"{made['id'][:3]}/{made['id'][3:6]}"  # purging leaves the file too
    remove = "cd /srv/dms/ckan/storage/resources && rm %s && rmdir -p --ignore-fail-on-non-empty %s"
    platform.host(platform.running("ckan").name).check_output(remove, f"{folder}/{made['id'][6:]}", folder)
    forget(platform, resource=made["id"])


def wait_for_loader(portal, resource):
    deadline = time.monotonic() + LOAD_TIMEOUT
    while True:
        job = portal.call("xloader_status", resource_id=resource["id"])
        if job["status"] in ("complete", "error") or time.monotonic() > deadline:
            return job
        time.sleep(0.3)


@pytest.fixture(scope="module")
def table(portal, resource):
    job = wait_for_loader(portal, resource)
    assert job["status"] == "complete", f"The CSV file is {job['status']}: {job.get('error')}"
    return resource["id"]


def download_path(resource):
    return f"/dataset/{resource['package_id']}/resource/{resource['id']}/download/readings.csv"


def test_home_page_opens(portal):
    status, page = portal.request("/", signed_in=False)
    assert status == 200
    assert 'name="generator" content="ckan' in page


def test_search_finds_a_new_dataset(portal, dataset):
    found = portal.call("package_search", fq=f"name:{dataset['name']}", include_private=True)
    assert [result["id"] for result in found["results"]] == [dataset["id"]]


def test_upload_downloads_whole_and_in_ranges(portal, resource):
    assert portal.request(download_path(resource)) == (200, CSV)
    assert portal.request(download_path(resource), "--range", "5-11") == (206, "reading")


def test_csv_can_be_previewed_and_queried(portal, table):
    assert portal.call("datastore_search", resource_id=table, filters={"city": "Győr"})["total"] == 1
    total = portal.call("datastore_search_sql", sql=f'SELECT sum(reading::int) AS total FROM "{table}"')
    assert int(total["records"][0]["total"]) == 49
    assert "datatables_view" in [view["view_type"] for view in portal.call("resource_view_list", id=table)]


def test_dataset_has_a_history_and_a_dcat_record(portal, dataset):
    assert portal.call("package_activity_list", id=dataset["id"])
    status, record = portal.request(f"/dataset/{dataset['id']}.ttl")
    assert status == 200
    assert "dcat:Dataset" in record


def test_stranger_is_refused_private_data(portal, dataset, resource, table):
    assert portal.call("package_search", fq=f"name:{dataset['name']}", signed_in=False)["count"] == 0
    assert portal.request(download_path(resource), signed_in=False)[0] in (403, 404)
    assert portal.attempt("datastore_search", resource_id=table, signed_in=False)[0] == 403
    assert portal.attempt("datastore_search_sql", sql=f'SELECT * FROM "{table}"', signed_in=False)[0] == 403


def test_stranger_cannot_register_or_upload(platform, portal):
    assert portal.attempt("user_create", signed_in=False)[0] == 403
    if "ckan.auth.create_user_via_web" not in platform.topology.platform.ckan.settings:
        assert portal.request("/user/register", signed_in=False)[0] == 403
    announced = ("-H", "Content-Length: 1048576", "-H", "Content-Type: multipart/form-data; boundary=x", "-X", "POST")
    assert portal.request("/api/3/action/resource_create", *announced, signed_in=False)[0] == 403


@pytest.mark.service("atlas")
def test_private_dataset_is_found_in_atlas_but_not_by_an_outsider(atlas, dataset):
    atlas.wait_for(search := f"query={dataset['name'][-32:]}", {dataset["name"]})
    assert atlas.names("dms-verify", search) == set()
