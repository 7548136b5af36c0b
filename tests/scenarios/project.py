"""The test cloud's project, as a member and as its administrator see it."""

import json
from contextlib import contextmanager

import openstack

BASE = {
    "cloud": "lab",
    "image": "Debian 12",
    "flavor": "m1.small",
    "external_network": "public",
    "ssh_from": "192.0.2.0/24",
}


def platform(hosts, **settings):
    return json.dumps({"provider": "openstack", "domain": "trial.test", "openstack": BASE | settings, "hosts": hosts})


class Project:
    def __init__(self, cloud, environment):
        self.cloud, self._environment = cloud, environment
        self.member, self.admin = (openstack.connect(**cloud.clouds()[user]) for user in ("lab", "admin"))

    @contextmanager
    def environment(self, name, text):
        with self._environment(name, text) as deployment:
            self.cloud.write_credentials(deployment.folder)
            yield deployment

    def contents(self):
        network, compute = self.member.network, self.member.compute
        listings = (
            *(network.networks, network.subnets, network.routers, network.ports, network.ips, network.security_groups),
            *(compute.servers, compute.server_groups, compute.keypairs, self.member.block_storage.volumes),
        )
        return {(listing.__name__, item.id) for listing in listings for item in listing()}

    @contextmanager
    def unwritten(self):
        with self.cloud.recorded_calls() as calls:
            yield
        assert [call for call in calls if call["method"] != "GET" and "/auth/tokens" not in call["path"]] == []
