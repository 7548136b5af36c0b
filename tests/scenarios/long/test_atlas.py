"""Atlas, the catalogue in it, and the webhooks. The tests follow each other.

They run on the lab's Atlas, or on 2.4.0 if DMSCTL_TEST_ATLAS names its war.
"""

import json
import os
from pathlib import Path

import pytest
from standardwebhooks import Webhook
from tests.scenarios.catalogue import Catalogue
from tests.scenarios.deployment import eventually
from tests.scenarios.governed import ODD_PATH, Files
from tests.scenarios.people import Sites, chromium

from dmsctl.artifacts.recipe import sha256_of

pytestmark = pytest.mark.release

WAR = os.environ.get("DMSCTL_TEST_ATLAS")
ATLAS = {"archive": {"url": WAR, "sha256": sha256_of(Path(WAR))}} if WAR else {"version": "2.1.0"}
PLATFORM = f"""
domain: catalogue.test
hosts:
  data: {{services: [kerberos, namenode, datanode, hdfs-gateway, ckan], volume: 8 GB, memory: 2.75 GB}}
  admin: {{services: [keycloak, atlas], volume: 8 GB, memory: 2.75 GB}}
atlas: {json.dumps(ATLAS)}
organizations: {{wildfires: , urban-air: }}
users:
  ana: {{organizations: {{wildfires: editor}}}}
  bence: {{organizations: {{urban-air: editor}}}}
  marta: {{admin: true}}
collections:
  weather: {{write: wildfires, read: urban-air}}
  closed: {{path: "{ODD_PATH}", write: wildfires}}
webhooks:
  all: {{url: "https://data.catalogue.test:8999/all?key=1"}}
  some: {{url: "https://data.catalogue.test:8999/some", events: file.deleted, collections: closed}}
"""
MARKUP = "<img src=x onerror=alert(1)> \"Győr\" 'x' 100% a+b;c.csv"


class Team:
    def __init__(self, lab):
        self.lab, self.sites = lab, Sites(lab)
        self.ana, self.bence, self.marta = (Catalogue(self.sites, name) for name in ("ana", "bence", "marta"))
        self.files, self._token = Files(self.sites, "ana"), lab.secret("ckan/api-token")

    def ckan(self, action, **arguments):
        reply = self.sites.action(self.sites.session(self._token), action, **arguments)
        assert reply.ok, reply.text
        return reply.json()["result"]

    def calls(self, path, word):
        calls = map(json.loads, self.lab.ssh("data", "cat /root/calls").splitlines())
        return [call for call in calls if call["path"].startswith(path) and word in call["body"]]

    def events(self, path, word):
        return [json.loads(call["body"])["type"] for call in self.calls(path, word) if call["status"] == 200]


@pytest.fixture(scope="module")
def team(environment):
    with environment("catalogue", PLATFORM) as lab:
        lab.dmsctl("apply")
        start = "echo 200 > status; touch calls; cat > receiver.py; systemd-run python3 /root/receiver.py"
        lab.ssh("data", f"cd /root; {start}", stdin=Path(__file__).with_name("webhook_receiver.py").read_text())
        team = Team(lab)
        team.ana.finds("weather", "weather")
        yield team


def test_file_is_followed_from_its_writing_to_the_trash(team):
    files, ana = team.files, team.ana
    files.write("/data/weather/gusts/wind_2027.csv", "12345")
    ana.finds("wind", "wind_2027.csv")
    first = ana.entity("wind_2027.csv")
    assert {"size": 5, "owner": "ana", "collection": "weather"}.items() <= first["attributes"].items()

    files("POST", "/data/weather/gusts/wind_2027.csv", "APPEND", "678")
    eventually(lambda: ana.entity("wind_2027.csv")["attributes"]["size"] == 8)
    assert ana.entity("wind_2027.csv")["guid"] == first["guid"]

    files.write("/user/ana/storms/deep/rain.csv")
    files("PUT", "/user/ana/storms", "RENAME", destination="/data/weather/gusts0")
    files("PUT", "/data/weather/gusts", "RENAME", destination="/data/weather/breezes")
    ana.finds("breezes", "wind_2027.csv")
    ana.finds("gusts0", "rain.csv")
    ana.finds("gusts")

    team.lab.hdfs("hdfs dfs -rm -r /data/weather/breezes && echo x | hdfs dfs -put - /data/weather/hail", host="data")
    ana.finds("wind")
    ana.finds("hail*", "hail")
    team.marta.finds("storms")


def test_dataset_is_followed_from_its_making_to_its_purge(team):
    team.ckan("package_create", name="burns", title="Burnt áreas", owner_org="wildfires", private=True)
    team.ana.finds("areas", "burns")
    team.bence.finds("areas")

    team.ckan("package_patch", id="burns", private=False, tags=[{"name": "satellite"}])
    team.ckan("resource_create", package_id="burns", name="perimeters")
    team.bence.finds("perimeters", "burns")
    attributes = team.bence.entity("burns")["attributes"]
    assert (attributes["url"], attributes["keywords"]) == (f"{team.sites.ckan}/dataset/burns", "satellite")

    dataset = team.ckan("package_show", id="burns")
    team.ckan("bulk_update_private", datasets=[dataset["id"]], org_id=dataset["owner_org"])
    team.bence.finds("burns")
    team.ckan("dataset_purge", id="burns")
    team.marta.finds("burns")


def test_webhooks_get_each_event_signed_in_order_and_again_after_a_failure(team):
    assert team.events("/all", "breezes") == ["file.created", "file.deleted"]
    eventually(lambda: team.events("/all", "burns")[-1:] == ["dataset.deleted"])
    assert team.events("/all", "burns")[:2] == ["dataset.created", "dataset.changed"]

    team.lab.ssh("data", "echo 503 > /root/status")
    team.files.write(f"{ODD_PATH}/ember")
    team.ana.finds("ember", "ember")  # Atlas does not wait for a webhook
    team.files("DELETE", f"{ODD_PATH}/ember", "DELETE")
    eventually(lambda: len(team.calls("/all", "ember")) > 1)
    team.lab.ssh("data", "echo 200 > /root/status")
    eventually(lambda: team.events("/all", "ember") == ["file.created", "file.deleted"])
    eventually(lambda: team.events("/some", "") == ["file.deleted"])

    calls, receiver = team.calls("/all?key=1", "ember"), Webhook(team.lab.secret("webhooks/all/secret"))
    assert {receiver.verify(call["body"], call["headers"])["data"]["key"] for call in calls} == {f"{ODD_PATH}/ember"}
    assert len({call["headers"]["webhook-id"] for call in calls}) == 2


@pytest.fixture(scope="module")
def secret(team):
    """A private file, tied to one that bence may read in each way that Atlas has."""
    team.files.write(f"{ODD_PATH}/zebra.csv")
    team.files.write(f"/data/weather/{MARKUP}")
    marta, hidden = team.marta, team.marta.finds("zebra", "zebra.csv")["zebra.csv"]["guid"]
    shown = marta.finds("onerror", MARKUP)[MARKUP]["guid"]
    ends = {"inputs": [{"guid": hidden}], "outputs": [{"guid": shown}]}
    step = {"qualifiedName": "clean", "name": "clean", "audience": "everybody", **ends}
    process = marta.ok("POST", "v2/entity", {"entity": {"typeName": "Process", "attributes": step, "guid": "-1"}})
    glossary = marta.ok("POST", "v2/glossary", {"name": "Nature"})["guid"]
    term = marta.ok("POST", "v2/glossary/term", {"name": "Fire", "anchor": {"glossaryGuid": glossary}})["guid"]
    marta.ok("POST", f"v2/glossary/terms/{term}/assignedEntities", [{"guid": hidden}, {"guid": shown}])
    marta.ok("POST", "v2/types/typedefs", {"classificationDefs": [{"name": "checked"}]})
    marta.ok("POST", f"v2/entity/guid/{hidden}/classifications", [{"typeName": "checked", "propagate": True}])
    process = process["guidAssignments"]["-1"]
    return {"hidden": hidden, "shown": shown, "process": process, "glossary": glossary, "term": term}


def test_private_name_shows_nowhere(team, secret):
    hidden, shown, process, glossary, term = secret.values()
    paths = [
        *(f"v2/entity/guid/{hidden}{end}" for end in ("", "/header")),
        f"v2/entity/guid/{process}",
        f"v2/entity/bulk?guid={hidden}",
        f"v2/lineage/{shown}",
        f"v2/glossary/term/{term}",
        f"v2/glossary/{glossary}/terms",
        f"v2/glossary/terms/{term}/assignedEntities",
        "v2/search/basic?typeName=DataSet&limit=100",
        "v2/search/basic?classification=checked",
        "v2/search/quick?query=zebra",
        "v2/search/suggestions?prefixString=zeb",
        "v2/search/dsl?query=hdfs_file select name",
        "v2/search/attribute?typeName=hdfs_file&attrName=name&attrValuePrefix=zeb",
        f"entities/{hidden}",
    ]
    eventually(lambda: "zebra.csv" in team.marta.search(classification="checked"))
    for person, telling in ((team.marta, paths), (team.bence, [])):
        replies = {path: person("GET", path).text for path in paths}
        assert [path for path, text in replies.items() if "zebra" in text or hidden in text] == telling
    assert {entity["guid"] for entity in team.bence.ok("GET", f"v2/glossary/term/{term}")["assignedEntities"]} == {
        shown
    }
    assert team.bence.ok("GET", f"v2/lineage/{shown}")["guidEntityMap"].keys() == {shown, process}
    assert team.ana.ok("GET", f"v2/lineage/{shown}")["guidEntityMap"].keys() == {hidden, shown, process}


def test_right_guess_at_a_private_name_gets_the_same_answer_as_a_wrong_one(team, secret):
    def answers(person, word):
        named = {"attributeName": "name", "operator": "startsWith", "attributeValue": word}
        replies = [
            person("POST", "v2/search/basic", {"query": word}),
            person("POST", "v2/search/basic", {"typeName": "hdfs_file", "entityFilters": named}),
            person("GET", "v2/search/quick", query=word),
            person(
                "GET", "v2/entity/uniqueAttribute/type/hdfs_file", **{"attr:qualifiedName": f"{ODD_PATH}/{word}.csv"}
            ),
        ]
        return [(reply.status_code, reply.text) for reply in replies]

    assert answers(team.bence, "zebra") == answers(team.bence, "okapi")
    assert ["zebra.csv" in text for _, text in answers(team.ana, "zebra")] == [True, True, True, False]


def test_only_admins_change_things_or_do_admin_operations(team, secret):
    operations = [
        ("GET", "admin/stack", None),
        ("GET", "admin/patches", None),
        ("PUT", "admin/purge", [secret["glossary"]]),
        ("POST", "admin/checkstate", {}),
        ("POST", f"v2/entity/guid/{secret['shown']}/labels", ["seen"]),
        ("POST", "v2/types/typedefs", {"classificationDefs": [{"name": "mine"}]}),
    ]
    assert [team.ana(*operation).status_code for operation in operations] == [403] * len(operations)
    assert [operation for operation in operations if not team.marta(*operation).ok] == []
    for spelling in ("/api/atlas/admin//stack", "/api/atlas/admin/version/../stack", "/js/../api/atlas/admin/stack"):
        curl = f"curl -s -o /dev/null -w '%{{http_code}}' --path-as-is -K - https://atlas.catalogue.test{spelling}"
        assert team.lab.ssh("data", curl, stdin=f"user = ana:{team.ana.password}") == "403"
    assert team.sites.session().get(f"{team.sites.atlas}/api/atlas/v2/search/basic?query=hail").status_code == 401
    past_the_gate = "runuser -u www-data -- curl -sS http://127.0.0.1:21000/api/atlas/admin/status 2>&1"
    assert "Failed to connect" in team.lab.ssh("admin", past_the_gate, expect=7)


@pytest.mark.parametrize("name", ["bence", "marta"])
def test_ui_has_no_errors_and_shows_a_name_as_text(team, secret, name, tmp_path):
    errors = []
    with chromium() as page:
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("response", lambda reply: reply.status >= 400 and errors.append(f"{reply.status} {reply.url}"))
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("dialog", lambda dialog: errors.append("The name ran as a script.") or dialog.dismiss())
        getattr(team, name).open_in(page)
        page.locator("input.global-search").first.press_sequentially("onerror")
        page.locator(".ui-autocomplete").get_by_text("100% a+b").first.wait_for()
        index = page.url.partition("#")[0]
        page.goto(f"{index}#!/search/searchResult?type=hdfs_file&searchType=basic")
        page.locator("table").get_by_role("link", name=MARKUP).click()
        page.locator("h1").get_by_text(MARKUP).wait_for()
        for tab in page.locator('[data-id="tab-list"] li a:visible').all():
            tab.click()
            page.wait_for_timeout(700)
            page.screenshot(path=tmp_path / f"{tab.inner_text()}.png")
        page.goto(f"{index}#!/glossary/{secret['term']}?gType=term&viewType=term")
        page.locator("table").get_by_role("link", name=MARKUP).wait_for()
        page.screenshot(path=tmp_path / "term.png")
        assert ("zebra" in page.inner_text("body")) == (name == "marta")
        assert not errors, "\n".join({*errors})

        page.evaluate("markup => document.body.innerHTML = markup", MARKUP)  # as another such bug in the UI would
        eventually(lambda: page.wait_for_timeout(100) or "Content Security Policy" in str(errors))
        assert "The name ran as a script." not in errors


def test_saved_searches_are_each_persons_own(team):
    search = {"name": "mine", "searchType": "BASIC", "searchParameters": {"query": "zebra"}}
    saved = team.ana.ok("POST", "v2/search/saved", search)
    assert "zebra" not in team.bence("GET", "v2/search/saved", user="ana").text
    assert not team.bence("DELETE", f"v2/search/saved/{saved['guid']}").ok
    team.bence.ok("POST", "v2/search/saved", {**search, "name": "his", "guid": saved["guid"]})
    assert [found["name"] for found in team.ana.ok("GET", "v2/search/saved")] == ["mine"]


def test_odd_files_and_datasets_do_not_hold_up_the_rest(team):
    deep = "/".join(["数" * 80] * 92)  # longer than any address
    odd = f"/data/weather/{deep}/x $'/data/weather/a\\n\\1%zz'"
    team.lab.hdfs(f"hdfs dfs -mkdir -p /data/weather/{deep} && hdfs dfs -touchz {odd}", "data")
    team.files("PUT", f"/data/weather/{deep[:80]}", "RENAME", destination="/data/weather/deep")
    team.ckan("package_create", name="wordy", owner_org="wildfires", title="x " * 15_000, notes="y" * 99_000)
    team.files.write("/data/weather/plain")
    team.ana.finds("plain OR wordy", "plain", "wordy")
    assert "a\n\1%zz" in team.ana.search(typeName="hdfs_file")


def test_follower_resumes_and_catches_up_when_the_edit_log_is_gone(team):
    team.lab.ssh("data", "systemctl kill -s KILL hdfs-catalogue; systemctl stop hdfs-catalogue ckan-catalogue")
    team.files.write("/data/weather/fog")
    team.ckan("package_create", name="fog-days", owner_org="wildfires")
    team.lab.ssh("data", "systemctl start hdfs-catalogue ckan-catalogue")
    team.ana.finds("fog", "fog", "fog-days")
    assert "no longer has the edits" not in team.lab.dmsctl("logs", "hdfs-catalogue").stdout

    team.lab.ssh("data", "systemctl stop hdfs-catalogue")
    team.files("PUT", "/data/weather/fog", "RENAME", destination="/data/weather/mist")
    save = "for step in '-safemode enter' -saveNamespace '-safemode leave'; do hdfs dfsadmin $step; done"
    team.lab.hdfs(f"{save}; rm /srv/dms/namenode/name/current/edits_0*", "data")
    team.files.write("/user/ana/later")
    team.lab.ssh("data", "systemctl start hdfs-catalogue")
    team.ana.finds("fog OR mist", "mist", "fog-days")
    assert "no longer has the edits" in team.lab.dmsctl("logs", "hdfs-catalogue").stdout
    eventually(lambda: team.events("/all", '/fog"') == ["file.created", "file.deleted"])
    assert team.events("/all", "/hail") == ["file.created"]


def test_status_fails_while_the_index_is_down_and_nothing_is_lost(team):
    team.lab.ssh("admin", "systemctl stop atlas-solr")
    team.files.write("/data/weather/sleet")
    assert team.marta.ok("GET", "admin/status") == {"Status": "ACTIVE"}
    assert {("admin", "atlas"), ("admin", "atlas-solr")} <= team.lab.unhealthy().keys()
    team.lab.ssh("admin", "systemctl start atlas-solr")
    eventually(lambda: team.ana("GET", "v2/search/basic", query="sleet").ok)
    team.ana.finds("sleet", "sleet")


def test_follower_that_lost_its_store_removes_what_has_gone_and_keeps_annotations(team, secret):
    team.lab.ssh("data", "systemctl stop hdfs-catalogue && rm /srv/dms/hdfs-catalogue/*")
    team.files("DELETE", "/data/weather/sleet", "DELETE")
    team.lab.ssh("data", "systemctl start hdfs-catalogue")
    team.marta.finds("sleet")
    assert [tag["typeName"] for tag in team.marta.entity("zebra.csv")["classifications"]] == ["checked"]
    assert team.events("/all", "/hail") == ["file.created"]


def test_new_rules_hold_in_open_logins_and_restart_nothing(team):
    team.bence.session.auth = None
    team.bence.finds("hail", "hail")
    team.lab.set("collections/weather", None)
    team.lab.set("collections/closed/read", ["bence"])
    team.lab.set("users/ana/disabled", True)
    assert not {"restart", "reload", "start"} & {action for _, action, _ in team.lab.changes("apply")}
    assert team.bence.search("zebra OR hail").keys() == {"zebra.csv"}
    assert team.ana("GET", "v2/search/basic", query="zebra").status_code == 403
    eventually(lambda: team.marta.search(typeName="hdfs_collection").keys() == {"closed"})
    assert team.marta.search("hail").keys() == {"hail"}


def test_atlas_that_lost_its_data_is_filled_again(team):
    team.lab.ssh("admin", "systemctl stop atlas atlas-solr && rm -r /srv/dms/atlas{,-solr}/*")
    team.lab.dmsctl("apply", "--limit", "admin", "--tags", "solr,atlas")
    team.marta.finds("zebra OR fog", "zebra.csv", "fog-days")
    assert team.lab.unhealthy() == {}
