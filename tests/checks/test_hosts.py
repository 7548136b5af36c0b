from dmsctl.services import DATA_ROOT, TABLE


def test_knows_every_other_host_by_name(platform, each_host):
    hosts = platform.topology.hosts.values()
    answers = platform.host(each_host).check_output("getent hosts" + " %s" * len(hosts), *(host.fqdn for host in hosts))
    assert [line.split()[0] for line in answers.splitlines()] == [
        platform.access.hosts[host.name].address for host in hosts
    ]


def test_comes_back_after_a_reboot(platform, each_host):
    host = platform.host(each_host)
    units = [unit for part in platform.topology.hosts[each_host].parts for unit in TABLE[part].units]
    states = host.run("systemctl is-enabled chrony" + " %s" * len(units), *units).stdout.split()
    assert dict(zip(["chrony", *units], states, strict=True)) == dict.fromkeys(["chrony", *units], "enabled")
    if platform.access.hosts[each_host].device:
        assert host.check_output("systemctl is-enabled srv-dms.mount") == "enabled"
        assert host.mount_point(DATA_ROOT).exists


def test_firewall_drops_what_no_service_needs(platform, each_host):
    # Nothing listens there. With no firewall the host would refuse at once; with one, it stays silent.
    others = [name for name in platform.topology.hosts if name != each_host]
    if others:
        fqdn = platform.topology.hosts[each_host].fqdn
        knock = platform.host(others[0]).run("curl -sS --noproxy '*' --connect-timeout 0.3 http://%s:9", fqdn)
        assert knock.rc == 28, knock.stderr
    assert "policy drop" in platform.host(each_host).check_output("nft list chain inet dms input")
