"""CKAN's earlier versions, its quotas, and links to what is too large for it."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from tests.scenarios.people import chromium
from tests.scenarios.researchers import Researcher

pytestmark = pytest.mark.release

MB = 1 << 20


def uploaded(campus, session, dataset, content, name="data.bin"):
    reply = campus.upload(session, "resource_create", name, content, package_id=dataset)
    assert reply.ok, reply.text
    return reply.json()["result"]


def test_replaced_file_stays_under_the_same_rules(campus, sites, ana):
    stranger, anybody = campus.university.enrol("passer-by").with_token(), sites.session()
    campus.call(ana, "package_create", name="rain", owner_org="wildfires", private=True)
    resource = uploaded(campus, ana, "rain", b"first", "first.txt")
    assert campus.upload(ana, "resource_patch", "second.html", b"second", id=resource["id"]).ok
    campus.call(ana, "resource_patch", id=resource["id"], description="no new file")
    campus.call(ana, "resource_patch", id=resource["id"], url="https://example.org/rain", clear_upload=True)

    versions = campus.call(ana, "resource_version_list", id=resource["id"])
    assert [(version["name"], ana.get(version["url"]).content) for version in versions] == [
        ("second.html", b"second"),
        ("first.txt", b"first"),
    ]
    assert ana.get(versions[0]["url"]).headers["Content-Security-Policy"] == "sandbox"
    for outsider in (stranger, anybody):
        assert outsider.get(versions[0]["url"], allow_redirects=False).status_code in (302, 403)
        assert sites.action(outsider, "resource_version_list", id=resource["id"]).status_code == 403

    campus.call(ana, "package_patch", id="rain", private=False)
    assert anybody.get(versions[1]["url"]).content == b"first"
    assert (
        sites.action(stranger, "resource_version_delete", id=resource["id"], version=versions[0]["id"]).status_code
        == 403
    )
    with chromium() as page:
        page.goto(f"{sites.ckan}/oauth2/login?came_from=/dataset/rain/resource/{resource['id']}")
        page.fill("#username", "ana")
        page.fill("#password", sites.person("ana").password)
        page.click("#kc-login")
        page.wait_for_load_state("networkidle")  # until then, the button has no script
        page.locator("#earlier-versions tr", has_text="second.html").get_by_text("Delete").click()
        with page.expect_navigation():
            page.get_by_role("button", name="Confirm").click()
        assert page.locator("#earlier-versions tbody tr").count() == 1
    assert ana.get(versions[0]["url"]).status_code == 404

    campus.call(ana, "resource_delete", id=resource["id"])
    assert anybody.get(versions[1]["url"]).status_code == 404


def test_quota_counts_all_that_is_on_the_disk(campus, lab, sites, bence, marta):
    def used():
        return campus.call(bence, "organization_storage_show", id="urban-air")["used"]

    campus.call(bence, "package_create", name="air", owner_org="urban-air")
    resource = uploaded(campus, bence, "air", bytes(4 * MB))
    campus.call(bence, "resource_patch", id=resource["id"], size=1)
    assert campus.upload(bence, "resource_patch", "data.bin", b"1" * 4 * MB, id=resource["id"]).ok
    refusal = campus.upload(bence, "resource_patch", "data.bin", b"2" * 4 * MB, id=resource["id"])
    assert (refusal.status_code, used()) == (409, 8 * MB)
    assert "urban-air has used 8 MiB of its 10 MiB" in refusal.text
    assert bence.get(resource["url"]).content == b"1" * 4 * MB
    assert "8 MiB of 10 MiB used" in bence.get(f"{sites.ckan}/organization/urban-air").text
    assert "MiB used" not in sites.session().get(f"{sites.ckan}/organization/urban-air").text

    campus.call(bence, "package_create", name="elsewhere", owner_org="wildfires")
    uploaded(campus, bence, "elsewhere", bytes(4 * MB))
    assert "do not fit" in sites.action(bence, "package_patch", id="elsewhere", owner_org="urban-air").text

    campus.call(bence, "resource_delete", id=resource["id"])
    assert used() == 8 * MB
    campus.call(bence, "organization_trash_empty", id="urban-air")
    assert used() == 0

    def at_once(number):
        campus.call(marta, "package_create", name=f"air-{number}", owner_org="urban-air")
        return campus.upload(marta, "resource_create", "a.bin", bytes(4 * MB), package_id=f"air-{number}").ok

    with ThreadPoolExecutor() as pool:
        assert sum(pool.map(at_once, range(4))) == 2
    before = int(lab.ssh("data", "du -sm /srv/dms/ckan/storage").split()[0])
    for number in range(4):
        campus.call(marta, "dataset_purge", id=f"air-{number}")
    assert before - int(lab.ssh("data", "du -sm /srv/dms/ckan/storage").split()[0]) >= 7


def test_large_file_is_published_as_a_link(campus, sites, ana, tmp_path):
    content, path = os.urandom(17 * MB), "/data/weather/große Datei #1 & 50%.nc"
    (tmp_path / "large.nc").write_bytes(content)
    researcher = Researcher(sites, "ana", tmp_path).sign_in()
    assert "Copy it to HDFS" in researcher.refusal(tmp_path / "large.nc", "ckan:model-runs")
    researcher.copy(tmp_path / "large.nc", f"hdfs:{path}")
    assert researcher.copy(f"hdfs:{path}", "ckan:model-runs")["copied"] == 1
    assert researcher.copy(f"hdfs:{path}", "ckan:model-runs")["skipped"] == 1

    [resource] = campus.call(ana, "package_show", id="model-runs")["resources"]
    assert (resource["size"], resource["name"]) == (len(content), path.rpartition("/")[2])
    assert ana.get(resource["url"]).content == content
    assert campus.university.enrol("reader", "air").visit(resource["url"])[1].content == content
    assert "Permission denied" in campus.university.enrol("outsider").visit(resource["url"])[1].text
    assert sites.session().get(resource["url"]).status_code == 401
    assert ana.delete(resource["url"]).status_code == 403
    assert ana.get(f"{resource['url']}?op=GETFILESTATUS").content == content

    with chromium() as page:
        page.goto(resource["url"])
        page.fill("#username", "ana")
        page.fill("#password", sites.person("ana").password)
        with page.expect_download() as download:
            page.click("#kc-login")
        assert (download.value.suggested_filename, download.value.path().read_bytes()) == (resource["name"], content)
