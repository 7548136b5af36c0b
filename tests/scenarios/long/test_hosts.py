import re

import pytest
from tests.scenarios.deployment import eventually

CLOUD_INIT = """[Service]
Type=oneshot
ExecStart=/bin/sh -c 'sleep 1; printf "127.0.0.1 localhost\\\\n127.0.1.1 dn-1.lab.test dn-1\\\\n" > /etc/hosts'
[Install]
WantedBy=multi-user.target
"""


@pytest.mark.release
def test_rebooted_hosts_come_back_even_if_cloud_init_rewrites_their_names(lab, portal):
    lab.hdfs("echo kept | hdfs dfs -put - /tmp/over-a-reboot")
    dataset = portal.dataset()
    lab.ssh("dn-1", "cat > /etc/systemd/system/cloud-init.service; systemctl enable cloud-init", stdin=CLOUD_INIT)
    lab.reboot("dn-1", "dn-2", "nn-1", "nn-2", "ckan")

    eventually(lambda: lab.unhealthy() == {}, timeout=300)
    assert "127.0.1.1" in lab.ssh("dn-1", "cat /etc/hosts")
    assert lab.hdfs("hdfs dfs -cat /tmp/over-a-reboot", host="dn-1") == "kept"
    assert portal.call("package_search", q=f"name:{dataset['name']}")["count"] == 1
    assert lab.changes("apply") == set()


def test_wrong_clock_is_named_with_its_offset(lab):
    # Lab hosts share this machine's clock, so the host's Python is lied to instead.
    lab.ssh("nn-2", "apt-get install -qy faketime && mv /usr/bin/python3 /usr/bin/python3.real")
    shim = '#!/bin/sh\nexec faketime -f +6m /usr/bin/python3.real "$@"'
    lab.ssh("nn-2", "install /dev/stdin /usr/bin/python3", stdin=shim)
    try:
        assert re.search(r"nn-2's clock is 3[56]\d s ahead", lab.refusal("apply"))
        assert "ahead" in lab.unhealthy()["nn-2", "chrony"]
    finally:
        lab.ssh("nn-2", "mv /usr/bin/python3.real /usr/bin/python3")


def test_volume_grows_in_place_and_never_shrinks(lab):
    size = lambda: int(lab.ssh("nn-2", "df --output=size -B1 /srv/dms").split()[1])  # noqa: E731
    before, pid = size(), lab.pid("nn-2", "hdfs-secondary-namenode")
    lab.set("hosts/nn-2/volume", "7 GB")
    assert lab.changes("apply", "--limit", "nn-2") == {("nn-2", "grow", "volume of 7 GB"), ("nn-2", "grow", "/srv/dms")}
    assert size() - before > 1.9 * 2**30
    assert lab.pid("nn-2", "hdfs-secondary-namenode") == pid
    with lab.edited("hosts/nn-2/volume", "5 GB"):
        assert "cannot shrink" in lab.refusal("apply", code=2)


def test_service_does_not_start_on_the_root_disk(lab):
    lab.ssh("dn-2", "sed -i 's/virtio-data/virtio-gone/' /etc/systemd/system/srv-dms.mount")
    lab.reboot("dn-2")
    lab.ssh("dn-2", "systemctl start hdfs-datanode", expect=1)
    assert lab.ssh("dn-2", "ls -A /srv/dms") == ""
    assert "not mounted" in lab.unhealthy()["dn-2", "srv-dms.mount"]
    assert "not mounted" in lab.refusal("apply", "--limit", "dn-2", "--tags", "hdfs")

    changes = lab.changes("apply", "--limit", "dn-2")
    assert ("dn-2", "start", "hdfs-datanode") in changes
    assert "format" not in {action for _, action, _ in changes}


def test_volume_with_data_is_never_formatted(environment):
    device = "/dev/disk/by-id/virtio-data"
    with environment("used-disk", "domain: disk.test\nhosts: {one: {volume: 1 GB}}") as other:
        other.dmsctl("apply", "--tags", "none")
        for fill, named in ((f"mkswap {device}", "swap"), (f"seq 9999 | dd of={device} conv=fsync", "unknown kind")):
            other.ssh("one", fill)
            before = other.ssh("one", f"head -c 32M {device} | sha256sum")
            assert named in other.refusal("apply")
            assert other.ssh("one", f"head -c 32M {device} | sha256sum") == before

        other.ssh("one", f"mkfs.xfs -qf {device} && mount {device} /mnt && echo theirs > /mnt/.owner && umount /mnt")
        assert "holds the data of theirs" in other.refusal("apply")
