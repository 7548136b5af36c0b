"""Hue, added to a running platform and taken out again. The tests follow each other.

DMSCTL_TEST_HUE names a file that hue.archive takes, and DMSCTL_TEST_HUE_IMAGE an image to change over to.
"""

import hashlib
import json
import os
import random
import re
import socket
import ssl
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote, urlsplit

import pytest
from tests.scenarios.deployment import eventually
from tests.scenarios.governed import GOVERNED, ODD_PATH, Team
from tests.scenarios.people import chromium, submit

ARCHIVE, IMAGE, RANGER = (os.environ.get(f"DMSCTL_TEST_{name}") for name in ("HUE", "HUE_IMAGE", "RANGER"))
ODD_NAMES = ["two words.csv", 'it\'s "so".txt', "100%.csv", "a%20b", "Győr 数据.csv", "a+b&c=d;e", "what?", "no#"]
OURS = r"https://[\w.]+\.localhost:|data:|blob:"
FROM_A_PAGE = {"X-Requested-With": "XMLHttpRequest"}
SUPERUSERS = "SELECT username FROM auth_user WHERE is_superuser"
PRINCIPAL = "hue/browser.governed.test"
FORM = {"Content-Type": "multipart/form-data; boundary=between-the-fields"}

pytestmark = pytest.mark.skipif(not ARCHIVE, reason="No registry has Hue. Set DMSCTL_TEST_HUE to an archive of it.")


class Visitor:
    """The requests that Hue's pages make."""

    def __init__(self, team, name, password=None):
        self.url, self.session = team.hue, team.sites.session()
        password = password or team.sites.person(name).password
        self.arrival = submit(self.session, self.session.get(self.url), username=name, password=password)

    def get(self, path, **query):
        return self.session.get(self.url + quote(path, "/="), params=query, headers=FROM_A_PAGE)

    @property
    def headers(self):
        return {**FROM_A_PAGE, "Origin": self.url, "X-CSRFToken": self.session.cookies.get("csrftoken")}

    def post(self, address, **form):
        return self.session.post(self.url + address, form, headers=self.headers)

    def names(self, folder):
        listing = self.get(f"/filebrowser/view={folder}", format="json", pagesize=100).json()
        return "files" in listing and [file["name"] for file in listing["files"] if file["name"] not in (".", "..")]

    def upload(self, folder, name, content=b"text"):
        address = f"{self.url}/filebrowser/upload/file?dest={quote(folder)}"
        return self.session.post(address, form_with(folder, name, content), headers=self.headers | FORM).json()

    def download(self, path):
        reply = self.get(f"/filebrowser/download={path}")
        return reply.content if "Content-Disposition" in reply.headers else None

    def is_admin(self):
        return self.post("/desktop/api2/get_config/").json()["hue_config"]["is_admin"]


def form_with(folder, name, content):
    field, name = "--between-the-fields\r\nContent-Disposition: form-data; name=", name.replace('"', '\\"')
    head = f'{field}"dest"\r\n\r\n{folder}\r\n{field}"hdfs_file"; filename="{name}"\r\n\r\n'
    return b"".join([head.encode(), content, b"\r\n--between-the-fields--\r\n"])


def own(file):
    with Path(file).open("rb") as stream:
        return {"url": str(Path(file).resolve()), "sha256": hashlib.file_digest(stream, "sha256").hexdigest()}


@pytest.fixture(scope="module")
def team(environment):
    with environment("hue", GOVERNED) as lab:
        lab.set("hosts/browser/volume", "2 GB")
        lab.dmsctl("apply")
        lab.set("hosts/browser/services", ["hue"])
        lab.set("hue/archive", own(ARCHIVE))
        assert ("browser", "start", "hue") in lab.changes("plan")
        url = lab.json("apply", "--verify")["urls"]["hue"]
        team = Team(lab)
        team.hue = url
        yield team


@pytest.fixture(scope="module")
def ana(team):
    return Visitor(team, "ana")


@pytest.fixture(scope="module")
def eva(team):
    return Visitor(team, "eva")


def test_only_the_platforms_admins_are_superusers(team, ana):
    marta = Visitor(team, "marta")
    assert (ana.is_admin(), marta.is_admin()) == (False, True)
    assert team.lab.ssh("browser", "runuser -u postgres -- psql -At hue", stdin=SUPERUSERS) == "marta"


def test_second_apply_changes_nothing(team):
    assert team.lab.changes("apply") == set()


def test_two_people_see_their_own_homes_and_not_each_others(team, ana, eva):
    assert ana.upload("/user/ana", "hers", b"ana")["status"] == eva.upload("/user/eva", "hers", b"eva")["status"] == 0
    assert [team.ana.status("/user/ana/hers")["owner"], team.eva.status("/user/eva/hers")["owner"]] == ["ana", "eva"]
    assert "hers" in ana.names("/user/ana")
    assert not (eva.names("/user/ana") or ana.names("/user/eva"))
    assert eva.upload("/user/ana", "planted")["status"] != 0
    assert "planted" not in team.ana.names("/user/ana")

    tries = [(ana, "ana", b"ana"), (eva, "eva", b"eva"), (ana, "eva", None), (eva, "ana", None)] * 40
    with ThreadPoolExecutor(8) as pool:
        got = list(pool.map(lambda attempt: attempt[0].download(f"/user/{attempt[1]}/hers"), tries))
    assert got == [content for *_, content in tries]


def test_hues_key_acts_only_as_people_and_only_from_its_host(team):
    def acts(host, name):
        url = f"https://data.governed.test:9871/webhdfs/v1/?op=GETHOMEDIRECTORY&doas={name}"
        line = (
            f"export KRB5CCNAME=/run/try; kinit -k -t /run/try.keytab {PRINCIPAL} && curl -s --negotiate -u : '{url}'"
        )
        reply = team.lab.ssh(host, f"umask 077; base64 -d > /run/try.keytab; {line}; rm /run/try*", stdin=keytab)
        assert f"/user/{name}" in reply or "AuthorizationException" in reply or "not allowed to" in reply, reply
        return f"/user/{name}" in reply

    keytab = team.lab.ssh("browser", "base64 /etc/hue/hue.keytab")
    assert [acts("browser", name) for name in ("ana", "hdfs", "admin", "httpfs", "nobody")] == [True, *[False] * 4]
    assert not acts("admin", "ana")


def test_strangers_and_accounts_made_in_keycloak_get_nothing(team):
    for address in ("/filebrowser/upload/file", "/api/v1/token/auth", "/hue/accounts/login", "/oidc/callback/"):
        reply = team.sites.session().post(f"{team.hue}{address}?dest=/tmp", form_with("/tmp", "x", b"x"), headers=FORM)
        assert reply.status_code == 401
    assert team.marta.names("/tmp") == []

    account = {"username": "hdfs", "enabled": True, "credentials": [{"type": "password", "value": "Made up here"}]}
    team.sites.administer("POST", "/dms/users", account)
    impostor = Visitor(team, "hdfs", "Made up here")
    assert urlsplit(impostor.arrival.url).hostname == urlsplit(team.hue).hostname
    assert impostor.get("/filebrowser/view=/").status_code == 401


def test_nothing_but_the_file_browser_is_open(ana):
    for address in ("/indexer/api/indexer/guess_format", "/filebrowser/upload/complete", "/useradmin/users/edit/ana"):
        assert ana.post(address).text == "This Hue only browses files."


@pytest.mark.parametrize("name", ODD_NAMES)
def test_odd_name_is_kept(team, ana, name):
    folder = f"/user/ana/{name}"
    assert team.ana.write(f"{folder}/{name}.tmp", "beside")
    assert ana.upload(folder, name, name.encode())["status"] == 0
    assert sorted(ana.names(folder)) == team.ana.names(folder) == sorted([name, f"{name}.tmp"])
    assert team.ana.read(f"{folder}/{name}") == ana.download(f"{folder}/{name}").decode() == name


def test_upload_replaces_no_file(team, ana):
    assert "already exists" in ana.upload("/user/ana", "hers", b"other")["data"]
    assert team.ana.read("/user/ana/hers") == "ana"
    assert [name for name in team.ana.names("/user/ana") if name.startswith(".upload")] == []


def test_upload_over_a_quota_says_so(team, ana):
    team.ana.may("PUT", "/user/ana/small", "MKDIRS")
    team.lab.hdfs("hdfs dfsadmin -setSpaceQuota 1m /user/ana/small", host="data")
    assert "quota of /user/ana/small is exceeded" in ana.upload("/user/ana/small", "little")["data"]
    assert "quota" in ana.upload("/user/ana/small", "much", bytes(80 << 20))["data"]
    assert team.ana.names("/user/ana/small") == []


def test_editing_keeps_a_file_private(team, ana):
    assert team.ana.may("PUT", "/tmp/diary", "CREATE", "old", permission="600")
    ana.post("/filebrowser/save", path="/tmp/diary", contents="new", encoding="utf-8", save="Save")
    assert (team.ana.read("/tmp/diary"), team.eva.read("/tmp/diary")) == ("new", None)


def collections_hold(team, ana, name):
    bence, otto = Visitor(team, "bence"), Visitor(team, "otto")
    ana.post("/filebrowser/mkdir", path="/data/weather", name=name)
    folder = f"/data/weather/{name}"
    assert ana.upload(folder, "rain", b"a")["status"] == 0
    assert team.eva.may("POST", f"{folder}/rain", "APPEND", "e")
    assert team.eva.write(f"{folder}/beside")
    assert (bence.download(f"{folder}/rain"), otto.download(f"{folder}/rain")) == (b"ae", None)
    assert bence.upload(folder, "his")["status"] != 0
    assert otto.upload(ODD_PATH, name)["status"] == 0
    assert not otto.names("/user/ana")


def test_collections_rules_hold(team, ana):
    collections_hold(team, ana, "by-acls")


def test_large_file_comes_back_the_same_and_no_copy_stays(team, ana):
    content = b"".join(random.Random(seed).randbytes(100 << 20) for seed in range(3))
    team.lab.ssh("browser", "touch /run/before")
    assert ana.upload("/user/ana", "large", content)["status"] == 0
    assert hashlib.sha256(ana.download("/user/ana/large")).digest() == hashlib.sha256(content).digest()
    search = "find /tmp /var/tmp /run /dev/shm /srv/dms -type f -size +1M -newer /run/before ! -path '*/pg_wal/*'"
    assert team.lab.ssh("browser", f"{search} ! -name '*.journal'") == ""
    assert team.ana.may("DELETE", "/user/ana/large", "DELETE")


def test_upload_that_is_cut_off_leaves_nothing(team, ana):
    folder = "/user/ana/cut"
    assert team.ana.may("PUT", folder, "MKDIRS")
    body, site = form_with(folder, "half", bytes(150 << 20)), urlsplit(team.hue)
    cookies = "; ".join(f"{name}={ana.session.cookies[name]}" for name in ("sessionid", "csrftoken"))
    headers = {**ana.headers, **FORM, "Host": site.netloc, "Cookie": cookies, "Content-Length": len(body)}
    head = [f"POST /filebrowser/upload/file?dest={folder} HTTP/1.1", *(f"{k}: {v}" for k, v in headers.items()), "", ""]
    tls = ssl.create_default_context(cafile=team.sites.authority)
    with tls.wrap_socket(socket.create_connection((site.hostname, site.port)), server_hostname=site.hostname) as link:
        link.sendall("\r\n".join(head).encode() + body[: 110 << 20])
        assert "half" not in eventually(lambda: team.ana.names(folder))
    eventually(lambda: team.ana.names(folder) == [], timeout=30)


@contextmanager
def browsing(team, name):
    """From the landing page on. No request may fail or go elsewhere, and no file may get a script to run."""
    with chromium() as page:
        troubles = []
        page.on("request", lambda request: re.match(OURS, request.url) or troubles.append(request.url))
        page.on("response", lambda reply: reply.status < 400 or troubles.append(f"{reply.status} {reply.url}"))
        page.on("dialog", lambda dialog: (troubles.append("a script ran"), dialog.dismiss()))
        page.set_default_timeout(30_000)
        page.goto(team.sites.keycloak)
        page.get_by_role("link", name="File browser").click()
        page.fill("#username", name)
        page.fill("#password", team.sites.person(name).password)
        page.click("#kc-login")
        page.locator("td").get_by_role("link", name=".", exact=True).wait_for()  # until then, every button shows
        yield page
        assert troubles == []


def test_upload_view_download_and_sign_out_in_a_browser(team, tmp_path):
    (source := tmp_path / "Győr's 100% a%20b.csv").write_text("city,rain\nGyőr,12\n")
    with browsing(team, "bence") as page:
        page.locator("a.fileToolbarBtn:visible, a.upload-link:visible", has_text="Upload").click()
        page.locator("#uploadFileModal input[type=file]").set_input_files(source)
        page.locator("td").get_by_role("link", name=source.name).click()
        page.get_by_text("Győr,12").wait_for()
        with page.expect_download() as download:
            page.get_by_text("Download", exact=True).locator("visible=true").click()
        assert download.value.path().read_bytes() == source.read_bytes()
        assert download.value.suggested_filename == source.name
        page.goto(f"{team.hue}/accounts/logout")
        page.locator("#password").wait_for()
    assert team.bence.read(f"/user/bence/{source.name}") == source.read_text()


def test_markup_in_a_name_or_a_file_is_shown_as_text(team):
    folder, name, content = "back\\'slash\" <b>", "<img src=x onerror=alert(1)>", "</script><script>alert(2)</script>"
    assert team.eva.write(f"/user/eva/{folder}/{name}", content)
    with browsing(team, "eva") as page:
        for link in (folder, name):
            page.locator("td").get_by_role("link", name=link, exact=True).click()
        page.locator("#fileArea").get_by_text(content).wait_for()


def test_browsing_outlasts_the_tickets_renewal_limit(team, ana):
    def tickets_issued():
        return int(team.lab.ssh("data", f"journalctl -u krb5-kdc | grep -c 'AS_REQ.*ISSUE.*{PRINCIPAL}'"))

    # The NameNode's cookie would spare Hue its ticket for ten hours.
    validity = "<property><name>hadoop.http.authentication.token.validity</name><value>2</value></property>"
    team.lab.ssh("data", f"sed -i 's|</configuration>|{validity}&|' /etc/hadoop/core-site.xml")
    team.lab.ssh("data", f"kadmin.local modprinc -maxlife 15s -maxrenewlife 20s {PRINCIPAL}")
    team.lab.ssh("data", "systemctl restart hdfs-namenode")
    team.lab.ssh("browser", "systemctl restart hue")
    eventually(lambda: team.lab.unhealthy() == {} and ana.download("/user/ana/hers"))
    before, process = tickets_issued(), team.lab.pid("browser", "hue")
    for pause in (*[2] * 12, 25):  # in use, and then left alone
        time.sleep(pause)
        assert ana.download("/user/ana/hers") == b"ana"
    assert tickets_issued() >= before + 2
    assert team.lab.pid("browser", "hue") == process
    team.lab.ssh("data", f"kadmin.local modprinc -maxlife 24h -maxrenewlife 7d {PRINCIPAL}")


def test_open_logins_follow_the_file_with_no_restart(team, ana):
    marta, otto = Visitor(team, "marta"), Visitor(team, "otto")
    assert (marta.is_admin(), otto.names("/user/otto")) == (True, [])
    with team.lab.edited("users/otto", {"disabled": True}), team.lab.edited("users/marta/admin", False):
        assert ("browser", "restart", "hue") not in team.lab.changes("apply")
        assert otto.get("/filebrowser/view=/user/otto").status_code == 401
        assert Visitor(team, "otto").get("/filebrowser/view=/user/otto").status_code == 401
        assert (marta.is_admin(), marta.names("/user/ana")) == (False, False)
        assert ana.download("/user/ana/hers") == b"ana"
    team.lab.dmsctl("apply")


def test_signing_out_in_keycloak_ends_the_login_in_hue(team):
    bence = Visitor(team, "bence")
    assert bence.names("/user")
    [account] = team.sites.administer("GET", "/dms/users?exact=true&username=bence")
    team.sites.administer("POST", f"/dms/users/{account['id']}/logout")
    eventually(lambda: bence.get("/filebrowser/view=/user").status_code == 401, timeout=70)


def test_no_secret_is_in_a_log_or_on_a_command_line(team):
    shown = team.lab.ssh("browser", "journalctl --no-pager; cat /proc/[0-9]*/cmdline; systemctl show hue; true")
    names = ("hue/client-secret", "hue/database-password", "hue/secret-key", "users/ana/password")
    assert "Started hue.service" in shown
    assert [name for name in names if team.lab.secret(name) in shown] == []
    assert shown.count("delegation=") == shown.count("delegation=...")
    assert team.lab.ssh("browser", "runuser -u nobody -- grep -rls password /etc/hue /run/hue; true") == ""


@pytest.mark.skipif(not IMAGE, reason="No image registry can be reached. Set DMSCTL_TEST_HUE_IMAGE to an image of Hue.")
def test_image_takes_the_archives_place_and_is_pinned(team, ana):
    team.lab.set("hue", {"image": IMAGE.rpartition(":")[0] + ":no-such-tag"})
    assert "Check hue.image" in team.lab.refusal("apply")
    team.lab.set("hue", {"image": IMAGE})
    assert ("browser", "restart", "hue") in team.lab.changes("apply")
    [lock] = team.lab.folder.glob("locks/hue-image-*.json")
    assert json.loads(lock.read_text())["digest"].startswith("sha256:")
    assert "/hue-image-" in team.lab.ssh("browser", "systemctl show --property=RootDirectory hue")
    assert ana.download("/user/ana/hers") == b"ana"


def test_works_again_after_a_reboot(team, ana):
    team.lab.reboot("browser")
    eventually(lambda: team.lab.unhealthy() == {})
    assert ana.download("/user/ana/hers") == b"ana"


@pytest.mark.skipif(not RANGER, reason="No registry has Ranger. Set DMSCTL_TEST_RANGER to its tarballs.")
def test_rules_hold_under_ranger_on_the_same_host(team, ana):
    for key, part in (("archive", "admin"), ("plugin_archive", "hdfs-plugin")):
        team.lab.set(f"ranger/{key}", own(Path(RANGER, f"ranger-2.9.0-{part}.tar.gz")))
    team.lab.set("hosts/browser/services", ["hue", "ranger"])
    team.lab.dmsctl("apply", "--verify")
    team.eva = Team(team.lab).eva  # her token has run out by now
    collections_hold(team, ana, "by-policies")


def test_taking_hue_out_leaves_no_way_in(team):
    team.lab.set("hosts/browser/services", ["ranger"] if RANGER else [])
    team.lab.set("hue", None)
    assert ("admin", "delete", "client hue") in team.lab.changes("apply")
    team.lab.dmsctl("prune", "--yes")
    assert "proxyuser.hue" not in team.lab.ssh("data", "cat /etc/hadoop/core-site.xml")
    assert team.lab.ssh("browser", "ls -d /etc/hue /opt/dms/hue* /usr/local/lib/dms/dms_hue", expect=None) == ""
