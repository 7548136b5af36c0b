import json
import uuid

import pytest

pytestmark = pytest.mark.service("namenode")

CONTENT = "Budapest,Győr,Málaga\n" * 1000


class User:
    """dms-verify, an account with no privileges, on one of the hosts."""

    def __init__(self, platform):
        name = platform.client_of("datanode")
        self.host = platform.host(name)
        self.tickets = f"{platform.workspace(name)}/tickets"
        self.folder = f"/user/dms-verify/{uuid.uuid4().hex}"
        self.local_file = platform.put(name, CONTENT)
        self.output("kinit dms-verify < %s", platform.put_secret(name, "kerberos/verify-password"))
        self.webhdfs = platform.webhdfs(name, self.tickets)

    def run(self, command, *arguments):
        return self.host.run(f"KRB5CCNAME=%s {command}", self.tickets, *arguments)

    def output(self, command, *arguments):
        done = self.run(command, *arguments)
        assert done.succeeded, done.stderr or done.stdout
        return done.stdout

    def web(self, path_and_query, method="GET"):
        curl = "curl -sS --fail-with-body --noproxy '*' --negotiate -u : -L -X %s %s"
        return self.output(curl, method, self.webhdfs + path_and_query)


@pytest.fixture(scope="module")
def user(platform):
    user = User(platform)
    yield user
    user.web(f"{user.folder}?op=DELETE&recursive=true", "DELETE")


@pytest.fixture(scope="module")
def written(user):
    user.web(f"{user.folder}?op=MKDIRS", "PUT")
    user.output("hdfs dfs -put %s %s/data.csv", user.local_file, user.folder)
    return f"{user.folder}/data.csv"


def test_file_written_with_a_ticket_reads_back(user, written):
    assert user.output("hadoop fs -cat %s", written) == CONTENT


def test_webhdfs_reads_with_a_ticket(user, written):
    assert user.web(f"{written}?op=OPEN") == CONTENT


def test_file_has_all_its_copies(platform, user, written):
    blocks = json.loads(user.web(f"{written}?op=GETFILEBLOCKLOCATIONS"))["BlockLocations"]["BlockLocation"]
    assert len(blocks[0]["hosts"]) == platform.topology.replication


def test_rpc_is_refused_without_a_ticket(user):
    attempt = user.host.run("KRB5CCNAME=/nonexistent HADOOP_USER_NAME=hdfs hdfs dfs -ls /")
    assert attempt.failed
    assert "cannot authenticate" in attempt.stderr


def test_webhdfs_is_refused_without_a_ticket(user):
    url = f"{user.webhdfs}/?op=LISTSTATUS&user.name=hdfs"
    assert user.host.check_output("curl -sS --noproxy '*' -o /dev/null -w %s %s", "%{http_code}", url) == "401"


def test_datanode_is_refused_without_a_ticket(platform, user, written):
    query = f"op=OPEN&user.name=hdfs&namenoderpcaddress={platform.topology.hdfs_address.removeprefix('hdfs://')}"
    url = f"https://{platform.running('datanode').fqdn}:9865/webhdfs/v1{written}?{query}"
    reply = user.host.check_output("curl -sS --noproxy '*' -w %s %s", "\n%{http_code}", url)
    assert "Budapest" not in reply
    assert reply.splitlines()[-1] in ("400", "401", "403", "500")


def test_home_of_another_user_is_refused(user):
    reply = user.run("curl -sS --noproxy '*' --negotiate -u : %s", f"{user.webhdfs}/user/admin?op=LISTSTATUS")
    assert "Permission denied" in reply.stdout


@pytest.mark.service("journalnode")
def test_one_namenode_is_active_and_the_other_stands_by(platform, user):
    states = platform.namenode_states(platform.client_of("datanode"), user.tickets)
    assert sorted(states.values()) == ["active", "standby"]
