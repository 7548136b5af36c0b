"""A platform in use, and all that its users would miss if a restore lost it."""

import hashlib
import json
import random

from tests.scenarios.catalogue import Catalogue
from tests.scenarios.deployment import eventually
from tests.scenarios.governed import Files
from tests.scenarios.people import Person, Sites
from tests.scenarios.researchers import Researcher

PLATFORM = """
domain: first.test
hosts:
  data: {services: [ckan, kerberos, namenode, hdfs-gateway], volume: 8 GB, memory: 2.75 GB}
  apps: {services: [keycloak, atlas, nifi, vault, datanode], volume: 8 GB, memory: 4 GB}
  hpc: {}
atlas: {version: 2.1.0}
nifi: {version: 2.3.0}
organizations: {wildfires: , urban-air: }
users:
  ana: {organizations: {wildfires: editor}}
  bence: {organizations: {urban-air: editor}}
  marta: {admin: true}
collections:
  weather: {write: wildfires, read: urban-air, quota: 2 GB}
  mirror: {write: wildfires, backup: false}
hpc:
  cluster-1: {host: hpc}
"""
CHANGED = "ana's own pass wörd"
LARGE = random.Random(0).randbytes(40 << 20)
FILES = {
    "/data/weather/wind": b"north",
    "/data/weather/2026/large.bin": LARGE,
    "/data/weather/2026/empty": b"",
    "/user/ana/Győr 100% & co+/it's $x;#1?": b"odd",
    "/user/ana/two\nlines\t\\ ": b"odder",
    **{f"/user/ana/many/{number}": str(number).encode() * number for number in range(30)},
}
LONG = "/user/admin" + f"/{'李' * 80}" * 8
ROWS = [{"city": "Győr", "reading": 7}, {"city": "O'Fallon\t\\N", "reading": 42}]


class Platform(Sites):
    """Ana has changed her password."""

    def person(self, name):
        return Person(self, name, CHANGED) if name == "ana" else super().person(name)

    def result(self, session, action, /, **arguments):
        reply = self.action(session, action, **arguments)
        assert reply.ok, reply.text
        return reply.json()["result"]


def fill(lab, home):
    """Return what cannot be seen from outside afterwards."""
    first = Sites(lab).person("ana")
    first.kerberos("kpasswd", typed=f"{first.password}\n{CHANGED}\n{CHANGED}\n")
    sites = Platform(lab)
    files, admin = Files(sites, "ana"), sites.session(day_one := lab.secret("ckan/api-token"))
    for path, content in {**FILES, "/data/mirror/again": b"x" * 1000, "/tmp/scratch": b"x" * 200}.items():
        assert files.write(path, content)
    assert files.may("PUT", "/user/ana/many", "MODIFYACLENTRIES", aclspec="user:bence:r-x,default:user:bence:r--")
    assert files.may("PUT", "/user/ana/many/7", "MODIFYACLENTRIES", aclspec="user:bence:rw-,mask::r--")
    # What only HDFS's own protocol takes.
    odd = f"hdfs dfs -setfacl -m user:josé@example.org:r-- /user/ana/many/9 && hdfs dfs -mkdir -p {LONG}"
    lab.hdfs(f"{odd} && printf long | hdfs dfs -put - {LONG}/file", host="data")
    assert files.may("PUT", "/user/ana/shared", "MKDIRS", permission="1770")

    hers = sites.result(admin, "api_token_create", user="ana", name="day one")["token"]
    sites.result(sites.session(hers), "package_create", name="fires", owner_org="wildfires", private=True)
    upload = {"data": {"package_id": "fires", "name": "map"}, "files": {"upload": ("map.bin", LARGE[::-1])}}
    assert sites.session(hers).post(f"{sites.ckan}/api/3/action/resource_create", **upload).ok
    sites.result(sites.session(hers), "datastore_create", resource={"package_id": "fires"}, records=ROWS)
    sites.administer("POST", "/dms/clients", {"clientId": "made-by-hand"})

    researcher = Researcher(sites, "ana", home).sign_in().join_cluster()
    transfer = researcher.copy("hdfs:/data/weather/wind", "hpc:cluster-1/~/run")["id"]
    Catalogue(sites, "ana").finds(transfer, transfer)
    return {"tokens": [day_one, hers], "transfer": transfer, "key": researcher.key.with_suffix(".pub").read_text()}


def observe(lab, kept):
    sites = Platform(lab)
    admin, hers = map(sites.session, kept["tokens"])
    dataset = sites.result(hers, "package_show", id="fires")
    upload, table = dataset["resources"]
    catalogue = Catalogue(sites, "ana")
    wind = eventually(lambda: catalogue.search("wind").get("wind"))["guid"]
    lineage = catalogue.ok("GET", f"v2/lineage/{wind}")["guidEntityMap"]
    return {
        "passwords": [sites.person("ana").passes(password) for password in (CHANGED, lab.secret("users/ana/password"))],
        "first password": sites.person("bence").passes(sites.person("bence").password),
        "accounts": [
            sites.result(session, "user_show")["id"] for session in (admin, hers, sites.person("ana").with_token())
        ],
        "signed in": sites.whoami(sites.person("ana").sign_in()[0]),
        "upload": hashlib.sha256(hers.get(upload["url"]).content).hexdigest(),
        "rows": sites.result(hers, "datastore_search", resource_id=table["id"])["records"],
        "found": sites.result(hers, "package_search", q="name:fires", include_private=True)["results"][0]["id"],
        "hidden": sites.action(sites.session(), "datastore_search", resource_id=table["id"]).status_code,
        "clients": sites.administer("GET", "/dms/clients?clientId=made-by-hand")[0]["id"],
        "files": dict(described(Files(sites, "marta"), "/user/ana", "/data/weather")),
        "long path": lab.hdfs(f"hdfs dfs -cat {LONG}/file", host="data"),
        "lineage": {guid: entity["displayText"] for guid, entity in lineage.items()},
    }


def described(files, *folders):
    for path in folders:
        status, acl = files.status(path), files("GET", path, "GETACLSTATUS").json()["AclStatus"]
        is_file = status["type"] == "FILE"
        content = is_file and hashlib.sha256(files("GET", path, "OPEN").content).hexdigest()
        yield path, (content, status["permission"], is_file and status["modificationTime"], json.dumps(acl))
        if not is_file:
            yield from described(files, *(f"{path}/{name}" for name in files.names(path)))


def assert_stored_key_works(lab, kept, home):
    """The cluster is not ours, so it is given her public key again."""
    keys = "id hpc-ana || useradd -m hpc-ana; runuser hpc-ana -c 'mkdir -p ~/.ssh; cat > ~/.ssh/authorized_keys'"
    lab.ssh("hpc", keys, stdin=kept["key"])
    researcher = Researcher(Platform(lab), "ana", home).sign_in()
    assert researcher.status(kept["transfer"])["state"] == "done"
    researcher.copy("hdfs:/user/ana/many/7", "hpc:cluster-1/~/again")
    assert researcher.on_cluster("cat again/7") == "7" * 7
