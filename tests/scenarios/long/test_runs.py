import json
import subprocess

from tests.scenarios.deployment import eventually


def test_run_that_died_before_a_restart_is_finished_by_the_next(lab):
    before = lab.pid("ckan", "ckan-web")
    lab.set("ckan/title", "After the crash")
    with subprocess.Popen(lab.command("apply", "--tags", "ckan"), stderr=subprocess.PIPE, text=True) as dying:
        next(line for line in dying.stderr if "/etc/ckan/ckan.ini" in line)
        dying.kill()
    assert lab.pid("ckan", "ckan-web") == before
    assert lab.apply_as_planned() == {("ckan", "restart", "ckan-web"), ("ckan", "restart", "ckan-worker")}


def test_edit_by_hand_is_shown_and_undone_with_no_restart(lab):
    lab.ssh("dn-1", "sed -i s/HTTPS_ONLY/HTTP_ONLY/ /etc/hadoop/hdfs-site.xml; chmod 644 /etc/hadoop/hdfs.keytab")
    lab.ssh("dn-1", "nft delete table inet dms")
    assert "-    <value>HTTP_ONLY</value>" in lab.dmsctl("plan", "--limit", "dn-1").stdout
    assert lab.apply_as_planned("--limit", "dn-1") == {
        ("dn-1", "update", "/etc/hadoop/hdfs-site.xml"),
        ("dn-1", "update", "/etc/hadoop/hdfs.keytab"),
        ("dn-1", "restart", "dms-firewall"),
    }


def test_bad_setting_stops_at_the_first_node_and_shows_its_log(lab):
    before = {host: lab.pid(host, "hdfs-datanode") for host in ("dn-1", "dn-2")}
    with lab.edited("hdfs/settings", {"dfs.datanode.failed.volumes.tolerated": 5}):
        message = lab.refusal("apply", "--limit", "svc_datanode", "--tags", "hdfs")
    assert "Invalid value configured for dfs.datanode.failed.volumes.tolerated" in message
    lab.dmsctl("apply", "--tags", "hdfs")
    assert sum(lab.pid(host, "hdfs-datanode") == pid for host, pid in before.items()) == 1


def test_slow_start_is_waited_for_and_a_timeout_shows_the_log(lab):
    pid = lab.pid("ckan", "solr")
    lab.ssh("ckan", f"kill -STOP {pid}")
    try:
        with lab.tuned(dms_ready_timeout=1):
            message = lab.refusal("apply", "--limit", "ckan", "--tags", "solr")
        assert "solr is not ready after 1 s" in message
        assert "Started solr.service" in message
    finally:
        lab.ssh("ckan", f"systemd-run --on-active=30 --timer-property=AccuracySec=1 kill -CONT {pid}")
    assert lab.changes("apply", "--limit", "ckan", "--tags", "solr") == set()


def test_bad_tuning_is_refused_before_any_role_runs(lab):
    with lab.tuned(hdfs_cluster_timeout="soon", hdfs_java_options=["-Dfolder={{ hdfs_name_dir }}"]):
        message = lab.refusal("plan", "--limit", "nn-1", code=2)
    assert "For nn-1: argument 'hdfs_cluster_timeout'" in message
    assert "hdfs_java_options" not in message


def test_second_run_is_refused_while_the_first_lives(lab):
    with subprocess.Popen(lab.command("apply"), stdout=subprocess.DEVNULL) as first:
        eventually(lambda: lab.ssh("dn-2", "ls /run/dms-lock.json", expect=None))
        ansible = subprocess.getoutput(f"pgrep -P {first.pid}")
        subprocess.check_call(["kill", "-STOP", ansible])
        try:
            assert "has been changing this platform" in lab.refusal("apply", "--limit", "dn-2")
        finally:
            subprocess.check_call(["kill", "-CONT", ansible])
    assert first.returncode == 0


def test_lock_from_another_machine_names_its_holder_and_expires(lab):
    lock = {"who": "colleague@laptop", "since": "noon", "run": "other:1:1"}
    lab.ssh("nn-2", "cat > /run/dms-lock.json", stdin=json.dumps(lock))
    assert "colleague@laptop" in lab.refusal("apply", "--tags", "none")
    lab.ssh("nn-2", "touch --date='31 minutes ago' /run/dms-lock.json")
    lab.dmsctl("apply", "--tags", "none")


def test_missing_secrets_stop_apply_and_the_first_token_still_works(lab, portal):
    vault = lab.folder / "secrets.vault"
    kept = vault.rename(lab.folder.parent / "kept")
    try:
        assert "secrets.vault is missing" in lab.refusal("apply", code=2)
        assert not vault.exists()
    finally:
        kept.replace(vault)
    assert portal.call("user_show", id="admin")["sysadmin"]


def test_changes_that_would_strand_data_are_refused(lab):
    with lab.edited("kerberos/realm", "OTHER.TEST"):
        assert "cannot become OTHER.TEST" in lab.refusal("apply", code=2)
    with lab.edited("hosts/ckan/services", []):
        lab.set("hosts/nn-2/services", ["secondary-namenode", "ckan"])
        assert "ckan has its data on ckan" in lab.refusal("plan", code=2)
