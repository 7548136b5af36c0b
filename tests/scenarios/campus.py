"""A platform at an institution: behind its proxy, with its provider, its mail server and its sensors."""

import json
from pathlib import Path

from tests.scenarios.nifi_release import nifi_section
from tests.scenarios.outside import Front
from tests.scenarios.people import Sites
from tests.scenarios.university import CLIENT_SECRET, ENTITLED, University

from dmsctl.model.sections.components import LAB_ATLAS, LAB_NIFI

PLATFORM = """
domain: campus.test
hosts:
  data: {services: [ckan, kerberos, namenode, datanode, hdfs-gateway], volume: 12 GB, memory: 2.75 GB}
  login: {services: [keycloak, nifi, vault], volume: 4 GB, memory: 2.75 GB}
  catalogue: {services: [atlas], volume: 2 GB}
keycloak: {admin_from: 10.213.0.0/16} # so that the second realm can be reached
ckan: {max_upload: 16 MB}
organizations: {wildfires: , urban-air: {quota: 10 MB}}
users:
  ana: {email: ana@example.org, organizations: {wildfires: editor}}
  bence: {organizations: {urban-air: admin, wildfires: editor}}
  marta: {admin: true}
collections:
  weather: {write: wildfires, read: urban-air}
streams:
  stations: {collection: weather, user: ana, every: 5 s}
  radar: {collection: weather, user: ana, every: 1 day, size: 1 MB, extension: csv}
"""
MAIL_PASSWORD = 'the "mail" {{ x }} $password'


class Campus:
    def __init__(self, lab, outside):
        self.lab, self.outside = lab, outside
        lab.set("atlas", {"version": LAB_ATLAS})
        lab.set("nifi", nifi_section(version=LAB_NIFI))
        outside.start_proxy_for(lab, "data")
        (files := outside.folder / "files").mkdir()
        self.files, (self.files_url, self.posted) = files, outside.serve(files)
        lab.set("site", {"proxy": outside.proxy, "ca": str(outside.authority)})
        lab.set("sources", {"far": {"url": self.files_url}})
        lab.set("webhooks", {"far": {"url": f"{self.files_url}/events", "events": "file.created"}})
        lab.dmsctl("apply")

        self.sites = Sites(lab)
        self.sites.authority.write_text(f"{self.sites.authority.read_text()}\n{outside.authority.read_text()}")
        self.front = Front(outside, self.sites, self.sites.keycloak)
        self.university = University(self.sites, self.front.url)
        self._start_mail_server()
        lab.dmsctl("secret set", "institution/client-secret", stdin=CLIENT_SECRET)
        lab.dmsctl("secret set", "site/smtp-password", stdin=MAIL_PASSWORD)
        lab.set("site/smtp", {"server": "login.campus.test", "sender": "dms@example.org", "user": "dms"})
        lab.set("users/guest", {"email": "guest@example.org"})
        lab.set(
            "institution",
            {
                "title": "Example <b>University</b>",
                "issuer": self.university.issuer,
                "client_id": "dms",
                "claims": {"username": "account.login"},
                "entitled": ENTITLED,
                "organizations": {
                    "wildfires": {"member": "fire", "editor": "fire-staff"},
                    "urban-air": {"member": "air"},
                },
                "confirm_every": "5 s",
            },
        )
        self.changes = lab.changes("apply")

    def _start_mail_server(self):
        self.lab.ssh("login", "cat > /root/mail.py", stdin=Path(__file__).with_name("mail_receiver.py").read_text())
        self.lab.ssh("login", "cat > /root/password", stdin=MAIL_PASSWORD)
        install = "apt-get install -qqy --no-install-recommends python3-aiosmtpd"
        self.lab.ssh("login", f"{install} && touch /root/mails && systemd-run --unit=mail python3 /root/mail.py")

    def mails_to(self, address):
        mails = map(json.loads, self.lab.ssh("login", "cat /root/mails").splitlines())
        return [mail["text"] for mail in mails if mail["to"] == [address]]

    def hdfs(self, session, method, path, operation, data=None, **parameters):
        headers, query = {"Content-Type": "application/octet-stream"}, {"op": operation, "data": "true", **parameters}
        return session.request(method, f"{self.sites.gateway}{path}", params=query, data=data, headers=headers)

    def put(self, session, path, content):
        reply = self.hdfs(session, "PUT", path, "CREATE", content, overwrite="true")
        assert reply.ok, reply.text

    def status(self, session, path):
        return self.hdfs(session, "GET", path, "GETFILESTATUS").json().get("FileStatus")

    def call(self, session, action, /, **arguments):
        reply = self.sites.action(session, action, **arguments)
        assert reply.ok, reply.text
        return reply.json()["result"]

    def upload(self, session, action, name, content, /, **fields):
        return session.post(f"{self.sites.ckan}/api/3/action/{action}", fields, files={"upload": (name, content)})
