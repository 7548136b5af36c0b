"""Transfers as researchers ask for them, from this machine and through port 443 alone."""

import itertools
import random
import re
import subprocess
import time

import pytest
from tests.scenarios.deployment import eventually, run
from tests.scenarios.governed import Files
from tests.scenarios.long.transfers.servers import PASSWORD, S3_SECRET
from tests.scenarios.people import Sites, chromium
from tests.scenarios.researchers import Researcher, digests, fill
from tests.scenarios.traces import command_lines

pytestmark = pytest.mark.release

MB = 1 << 20
PASSPHRASE = 'my "pass" $phrase é'
ODD = '-n it\'s "$(touch pwned)" `x` ${filename} 100% a+b;c#d?e=f&g [1]*{x}\\ Győr.txt'
CONTENTS = {
    "empty": b"",
    ODD: b"odd",
    "run 1/deep/table.dat": b"a,b\r\n--\r\n",
    "run 1/large.bin": random.Random(1).randbytes(3 * MB + 1),
}
FAILED_LOGINS = "journalctl -u ssh | grep -cE '(authenticating|invalid) user' || true"


@pytest.fixture(scope="module")
def sites(transfers):
    return Sites(transfers)


@pytest.fixture(scope="module")
def ana(sites, tmp_path_factory):
    return Researcher(sites, "ana", tmp_path_factory.mktemp("ana")).sign_in().join_cluster(passphrase=PASSPHRASE)


@pytest.fixture(scope="module")
def bence(sites, tmp_path_factory):
    return Researcher(sites, "bence", tmp_path_factory.mktemp("bence")).sign_in()


@pytest.fixture(scope="module")
def hdfs(sites):
    return Files(sites, "ana")


@pytest.fixture(scope="module")
def sample(ana):
    """The same files on this machine, in HDFS, in CKAN, on the cluster and at each named source."""
    folder = fill(ana.home / "sample", CONTENTS)
    for place in ("hdfs:/user/ana/sample", "ckan:sample", "hpc:cluster-1/~/sample"):
        assert ana.copy(folder, place)["copied"] == len(CONTENTS)
    ana.lab.ssh("hpc", f"cp -r ~{ana.account}/sample /srv/feeds/sample")
    return digests(folder)


@pytest.fixture(scope="module")
def large(ana):
    ana.on_cluster("mkdir large; head -c 300M /dev/urandom > large/big")
    return ana.digests_on_cluster("large")


def test_files_go_round_every_pair_of_places(ana, sample, tmp_path):
    assert ana.digests_on_cluster("sample") == sample
    forms = {"h": "hdfs:/user/ana/pairs/{}", "c": "ckan:pairs-{}", "s": "hpc:cluster-1/~/pairs/{}"}
    # From HDFS on, this has each ordered pair once.
    places = ["hdfs:/user/ana/sample", *(forms[kind].format(number) for number, kind in enumerate("hccsshsch"))]
    for source, target in itertools.pairwise(places):
        assert ana.copy(source, target)["copied"] == len(sample)
    for number, place in enumerate(places[-3:]):
        assert ana.fetched(place, tmp_path / str(number)) == sample


@pytest.mark.parametrize(
    "source",
    [
        *("https://hpc.move.test/open/sample/", "source:members/sample", "ftp://hpc.move.test/sample"),
        *("sftp://hpc.move.test:2222/srv/feeds/sample", "s3://feeds/sample"),
    ],
)
def test_folder_comes_from_each_kind_of_source(ana, sample, source, tmp_path):
    assert ana.fetched(source, tmp_path) == sample
    assert ana.copy(f"{source.rstrip('/')}/run 1/*.bin", tmp_path / "run 1")["skipped"] == 1


def test_source_that_hides_or_replaces_a_file_is_no_success(ana, tmp_path):
    ana.lab.ssh(
        "hpc", "mkdir /srv/feeds/some; cd /srv/feeds/some; echo a > a; ln -s a latest; touch shut; chmod 0 shut"
    )
    for kind in ("web", "ftp"):
        report = ana.copy(f"source:{kind}/some", tmp_path / kind, expect=1)
        assert [failure["path"].rpartition("/")[2] for failure in report["failures"]] == ["shut"]
        assert digests(tmp_path / kind).keys() == {"a", "latest"}
    assert "form to sign in" in ana.refusal("source:web/for-members.nc", tmp_path)


def test_patterns_and_single_files_keep_their_names(ana, sample, hdfs):
    ana.copy("hpc:cluster-1/~/sample/**/*.dat", "hdfs:/user/ana/some")
    ana.copy(f"ckan:sample/{ODD}", "hdfs:/user/ana/some")
    ana.copy("hdfs:/user/ana/sample/empty", "hdfs:/user/ana/some/renamed.txt")
    assert hdfs.names("/user/ana/some") == [ODD, "renamed.txt", "run 1"]
    assert hdfs.names("/user/ana/some/run 1") == ["deep"]
    assert hdfs.read(f"/user/ana/some/{ODD}") == "odd"
    assert "Nothing matches" in ana.refusal("hdfs:/user/ana/sample/*.nc", "hdfs:/user/ana/none")
    assert "pwned" not in ana.on_cluster("ls")


@pytest.mark.parametrize("target", ["hdfs:/user/ana/again", "ckan:again", "hpc:cluster-1/~/again"])
def test_only_what_differs_is_sent_again(ana, target, tmp_path):
    folder = fill(tmp_path / "ours", {"same": b"same", "other": b"1", "large": CONTENTS["run 1/large.bin"]})
    ana.copy(folder, target)
    (folder / "other").write_bytes(b"2")
    report = ana.copy(folder, target)
    assert (report["copied"], report["skipped"]) == (1, 2)
    assert ana.fetched(target, tmp_path / "back") == digests(folder)


def test_replaced_file_stays_private_and_one_bad_file_stops_no_other(ana, sample, hdfs):
    ana.on_cluster("mkdir mixed; echo old > mixed/empty; chmod 600 mixed/empty; ln -s . mixed/loop")
    ana.on_cluster("cd mixed; mkdir -m 0 closed; mkdir 12:00; touch 12:00/a 13:00")
    ana.copy("hdfs:/user/ana/sample/empty", "hpc:cluster-1/~/mixed")
    assert ana.on_cluster("stat -c '%a %s' mixed/empty") == "600 0"
    report = ana.copy("hpc:cluster-1/~/mixed", "hdfs:/user/ana/mixed", expect=1)
    assert (report["copied"], report["failed"], report["left_out"]) == (1, 3, 1)
    assert sorted("colon" in failure["cause"] for failure in report["failures"]) == [False, True, True]
    assert hdfs.names("/user/ana/mixed") == ["empty"]


def test_transfer_has_just_its_users_rights(ana, bence, sample, sites, tmp_path):
    ana.copy("hdfs:/user/ana/sample/empty", "hdfs:/data/weather/hers/")
    assert Files(sites, "bence").status("/data/weather/hers/empty")["owner"] == "ana"
    assert bence.fetched("hdfs:/data/weather/hers", tmp_path).keys() == {"empty"}
    assert "Permission denied" in bence.refusal(tmp_path, "hdfs:/data/weather/his")
    assert "Permission denied" in bence.refusal("hdfs:/user/ana/sample", "hdfs:/user/bence/hers")
    assert "not authorized" in bence.refusal("ckan:sample", "hdfs:/user/bence/hers")
    assert "not authorized" in bence.refusal(tmp_path, "ckan:sample")
    assert "no login for cluster-1" in bence.refusal("hpc:cluster-1/~/sample", "hdfs:/user/bence/hers")
    assert "no source named" in bence.refusal("source:members/sample", "hdfs:/user/bence/hers")
    assert "private address" in bence.refusal("https://hpc.move.test/members/sample", "hdfs:/user/bence/hers")
    dataset = sites.ask(sites.person("ana").with_token(), "package_show", id="sample").json()["result"]
    assert (dataset["private"], dataset["organization"]["name"]) == (True, "wildfires")
    assert {resource["name"]: resource["hash"] for resource in dataset["resources"]} == sample
    forged = {"X-Acting-For": f"{'0' * 64} 9999999999 f:dms-people-in-openldap:ana"}
    assert sites.session().get(f"{sites.ckan}/api/3/action/package_show?id=sample", headers=forged).status_code == 403


def test_nobody_sees_anothers_transfers_or_credentials(ana, bence, sample):
    hers = ana.json("list")["transfers"][-1]["id"]
    assert {transfer["user"] for transfer in bence.json("list")["transfers"]} <= {"bence"}
    for command in (("status", hers), ("cancel", hers), ("cleanup", "-i", hers), ("status", "standing-feed")):
        assert "no transfer with this ID" in bence.run(*command, expect=2).stderr
    assert bence.json("credentials") == {"credentials": []}
    [login] = ana.json("credentials")["credentials"]
    assert login == {"name": "cluster-1", "user": ana.account, "has": ["key", "passphrase"], "expires": None}
    assert "no login" in bence.run("credentials", "remove", "../ana/cluster-1", expect=2).stderr
    # Admins can run code as NiFi.
    assert (
        ana.lab.ssh(
            "nifi",
            "runuser -u nifi -- find /etc/transfers* /srv/dms/transfers -type f -readable"
            " ! -name '*.xml' 2>/dev/null || true",
        )
        == ""
    )


@pytest.mark.parametrize(
    "source",
    [
        *(
            "https://data.move.test/",
            "http://127.0.0.1:8470/",
            "http://localhost:14001/",
            "http://[::ffff:127.0.0.1]/",
        ),
        *("https://hpc.move.test/closed", "https://hpc.move.test/opened", "ftp://data.move.test/"),
        *("source:web/elsewhere", "source:web/same-host", "source:web/loopback"),
    ],
)
def test_url_cannot_reach_a_private_address(ana, source):
    assert "private address" in ana.refusal(source, "hdfs:/user/ana/stolen")


def test_jump_host_and_port_work_and_a_wrong_host_key_gets_nothing(ana, sample):
    for cluster in ("behind", "impostor"):
        ana.store_key(cluster, PASSPHRASE)
    ana.copy("hdfs:/user/ana/sample", "hpc:behind/~/jumped")  # it allows no shell, so files are read back
    assert ana.digests_on_cluster("jumped") == sample
    assert "pinned host key" in ana.refusal("hdfs:/user/ana/sample", "hpc:impostor/~/never")
    for cluster in ("behind", "impostor"):
        ana.run("credentials", "remove", cluster)
    assert "never" not in ana.on_cluster("ls")


def test_references_commands_work(ana, sample, hdfs):
    login = ("-H", "hpc.move.test", "-z", "22", "-u", ana.account, "-k", ana.key)
    id = ana.run("hdfs2hpc", "-s", "/user/ana/sample", "-t", "flat", *login).stdout.strip()
    assert "is done: 2 copied" in ana.run("check-status", "-i", id, "--wait").stdout
    assert ana.digests_on_cluster("flat").keys() == {"empty", ODD}
    ana.run("cleanup", "-i", id)
    assert id not in ana.run("list").stdout
    assert ana.json("hpc2hdfs", "-R", "-s", "sample", "-t", "whole", *login, "--wait")["copied"] == len(sample)
    assert hdfs.read("/user/ana/whole/run 1/deep/table.dat") == "a,b\r\n--\r\n"
    assert "not a cluster" in ana.run("hpc2hdfs", "-s", "x", "-H", "data.move.test", expect=2).stderr


def test_bad_or_expired_login_pauses_until_it_is_renewed(bence, tmp_path):
    lab, authority, key = bence.lab, tmp_path / "authority", tmp_path / "key"
    for file in (authority, key):
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", file)
    trust = (
        f"useradd -m {bence.account}; runuser -l {bence.account} -c 'mkdir .ssh; cat > .ssh/authorized_keys; touch a'"
    )
    lab.ssh("hpc", trust, stdin=f"cert-authority {authority.with_suffix('.pub').read_text()}")
    before = int(lab.ssh("hpc", FAILED_LOGINS))
    key.write_bytes(b"\xef\xbb\xbf" + key.read_bytes().replace(b"\n", b"\r\n"))  # as Notepad saves it
    bence.run("credentials", "set", "cluster-1", "--user", bence.account, "--key", key)
    ids = [bence.submit("hpc:cluster-1/~/a", f"hdfs:/user/bence/paused/{number}/") for number in range(3)]
    assert all("refused the login" in bence.until(id, "paused")["cause"] for id in ids)

    def renew(validity):
        run("ssh-keygen", "-q", "-s", authority, "-I", "test", "-n", bence.account, "-V", validity, f"{key}.pub")
        bence.run("credentials", "set", "cluster-1", "--certificate", f"{key}-cert.pub")

    renew("-2h:-1h")
    eventually(lambda: all("expired" in bence.status(id)["cause"] for id in ids))
    renew("-1m:+1h")
    bence.run("logout")  # they outlive the login
    eventually(lambda: Files(bence.sites, "bence")("GET", "/user/bence/paused/2/a", "GETFILESTATUS").ok)
    assert all(bence.sign_in().until(id, "done") for id in ids)
    assert int(lab.ssh("hpc", FAILED_LOGINS)) == before + 1
    bence.run("credentials", "remove", "cluster-1")


def under_way(researcher, id, at_least):
    found = eventually(lambda: (now := researcher.status(id))["bytes_done"] > at_least * MB and now, timeout=300)
    assert found["state"] == "running"


def test_transfer_goes_on_after_lost_connections_and_restarts(ana, large, hdfs):
    lab, sent = ana.lab, "awk '/eth|host/ {print $10}' /proc/net/dev"
    before = int(lab.ssh("hpc", sent))
    lab.ssh(
        "hpc",
        "nft add table inet slow '{ chain out { type filter hook output priority 0; "
        "tcp sport 22 limit rate over 20 mbytes/second drop; }; }'",
    )
    try:
        id = ana.submit("hpc:cluster-1/~/large", "hdfs:/user/ana/large")
        under_way(ana, id, 100)
        lab.ssh("hpc", f"pkill -KILL -u {ana.account}")
        assert "big" not in hdfs.names("/user/ana/large")
        lab.ssh("nifi", "systemctl kill --signal=KILL nifi transfers")
    finally:
        lab.ssh("hpc", "nft delete table inet slow")
    assert ana.until(id, "done", "failed")["attempts"] > 1
    assert hdfs.names("/user/ana/large") == ["big"]
    assert ana.json("status", id, "--files")["files"][0]["sha256"] == large["big"]
    assert int(lab.ssh("hpc", sent)) - before < 400 * MB  # so it did not start again
    assert int(lab.ssh("nifi", "du -sm /srv/dms/nifi /srv/dms/transfers | sort -n | tail -1").split()[0]) < 50


@pytest.fixture
def slow(ana, large):
    """A file that the web server sends at a crawl, until `hurry`."""
    ana.lab.ssh("hpc", f"mkdir -p /srv/feeds/slow; touch /srv/crawl; cp ~{ana.account}/large/big /srv/feeds/slow")
    return "source:web/slow/big"


def hurry(lab):
    """Return the bytes that the web server has sent of it so far."""
    log = "rm -f /srv/crawl; awk '/slow/ {sum += $10} END {print sum + 0}' /var/log/nginx/access.log"
    return float(lab.ssh("hpc", log))


@pytest.mark.parametrize("damaged", [False, True])
def test_stopped_client_goes_on_where_it_was_unless_that_is_damaged(ana, slow, large, tmp_path, damaged):
    client = ana.start("copy", slow, tmp_path)
    [part] = eventually(lambda: [file for file in tmp_path.iterdir() if file.stat().st_size > 17 * MB])
    client.kill()
    client.communicate()
    assert part.name != "big"
    if damaged:
        with part.open("r+b") as file:
            file.write(bytes(100))
    earlier = ana.json("list")["transfers"][-1]["id"]
    hurry(ana.lab)
    ana.until(earlier, "retrying", "paused")
    before = hurry(ana.lab)
    assert ana.json("copy", slow, tmp_path)["id"] == earlier
    assert digests(tmp_path) == large
    assert (hurry(ana.lab) - before >= 300 * MB) is damaged


def test_copy_that_is_damaged_at_the_target_is_made_again(ana, slow, large):
    id = ana.submit(slow, "hpc:cluster-1/~/damaged/")
    eventually(lambda: ana.on_cluster("find damaged -type f -size +17M || true"))
    ana.on_cluster("dd if=/dev/zero of=$(find damaged -type f) count=1 conv=notrunc")
    hurry(ana.lab)
    ana.until(id, "done", "failed")
    assert ana.digests_on_cluster("damaged") == large


def test_cancel_or_a_closed_account_ends_a_transfer_and_leaves_nothing(ana, bence, slow, sites):
    his, hers = bence.submit(slow, "hdfs:/user/bence/closed/"), ana.submit(slow, "hpc:cluster-1/~/cancelled/")
    under_way(ana, hers, 1)
    assert ana.json("cancel", hers)["state"] == "cancelled"
    assert ana.on_cluster("ls -A cancelled") == ""
    under_way(bence, his, 1)
    with ana.lab.edited("users/bence/disabled", True):
        ana.lab.dmsctl("apply", "--tags", "transfers", "--limit", "nifi")
        eventually(lambda: Files(sites, "marta").names("/user/bence/closed") == [])
    ana.lab.dmsctl("apply", "--tags", "transfers", "--limit", "nifi")
    assert "is closed" in bence.status(his)["cause"]


def test_file_that_is_open_in_hdfs_is_not_taken_for_whole(ana, hdfs, sites):
    line = 'IFS= read -r password; printf "%s\\n" "$password" | kinit ana >/dev/null && hdfs dfs -put -d - open'
    with subprocess.Popen(ana.lab.command("ssh", "data", "--", line), stdin=subprocess.PIPE, text=True) as writer:
        print(sites.person("ana").password, "its first line", sep="\n", file=writer.stdin, flush=True)
        eventually(lambda: "open" in hdfs.names("/user/ana"))
        assert "still being written" in ana.refusal("hdfs:/user/ana/open", "hdfs:/user/ana/half/")
    assert hdfs.names("/user/ana/half") == []


def test_standing_transfers_take_each_whole_file_once(ana, hdfs, sites):
    lab, feed = ana.lab, "/data/weather/feed"
    lab.ssh(
        "hpc",
        "cd /srv/feeds/feed; echo 1 > a.grib; echo 2 > a.txt; "
        "systemd-run -u writer sh -c 'while sleep 0.3; do echo x >> /srv/feeds/feed/b.grib; done'",
    )

    def published():
        dataset = sites.ask(sites.person("ana").with_token(), "package_show", id="weather-feed").json()
        return {resource["name"]: resource["size"] for resource in dataset.get("result", {}).get("resources", [])}

    eventually(lambda: published() == {"a.grib": 2}, timeout=400)
    assert hdfs.names(feed) == ["a.grib"]
    assert hdfs.may("DELETE", f"{feed}/a.grib", "DELETE")
    size = int(lab.ssh("hpc", "systemctl stop writer; stat -c %s /srv/feeds/feed/b.grib"))
    eventually(lambda: published() == {"a.grib": 2, "b.grib": size})
    assert hdfs.names(feed) == ["b.grib"]

    lab.ssh("hpc", "chmod 0 /srv/feeds/feed")
    assert "feed: " in eventually(lambda: lab.unhealthy().get(("nifi", "transfers")))
    lab.ssh("hpc", "chmod 755 /srv/feeds/feed")
    eventually(lambda: not lab.unhealthy())


def test_person_signs_in_with_a_browser(sites, tmp_path):
    marta = Researcher(sites, "marta", tmp_path)
    assert "--url" in marta.run("list", expect=2).stderr
    assert "--ca" in marta.run("login", "--url", sites.nifi, expect=1).stderr
    client = marta.start("login", "--url", sites.nifi, "--ca", sites.authority)
    with chromium() as page:
        page.goto(re.search(r"https://\S+", client.stderr.readline())[0])
        page.fill("#username", "marta")
        page.fill("#password", sites.person("marta").password)
        page.click("#kc-login")
        page.click("[name=accept]")
        assert "signed in as marta" in client.communicate(timeout=120)[0]
    assert marta.json("list") == {"transfers": []}
    assert {file.stat().st_mode & 0o777 for file in (tmp_path / "dms-transfer").iterdir()} == {0o600}


def test_everything_comes_back_from_a_reboot_and_no_credential_has_leaked(ana, sample):
    lab, token = ana.lab, "t0ken-in-a-query"
    ana.copy(f"https://hpc.move.test/open/sample/empty?token={token}", "hdfs:/user/ana/signed/")
    ana.refusal(f"https://reader:{token}@data.move.test/", "hdfs:/user/ana/signed/")
    seen = "\n".join(command_lines())
    lab.ssh("nifi", "systemctl stop nifi")
    id = ana.submit("hdfs:/user/ana/sample", "hpc:cluster-1/~/rebooted")
    time.sleep(2)
    assert (ana.status(id)["state"], ana.status(id)["cause"]) == ("queued", "NiFi is not running.")
    lab.reboot("nifi")
    eventually(lambda: not lab.unhealthy(), timeout=400)
    ana.until(id, "done")
    assert ana.digests_on_cluster("rebooted") == sample

    kept = "journalctl -o cat; find /srv/dms/nifi -type f -exec zcat -f {} +"
    places = {"host": lab.ssh("nifi", kept), "processes": seen, "client": "".join(ana.said)}
    assert id in places["host"]
    for secret in (token, PASSPHRASE, PASSWORD, S3_SECRET, ana.key.read_text().splitlines()[2]):
        assert [place for place, text in places.items() if secret in text] == []
