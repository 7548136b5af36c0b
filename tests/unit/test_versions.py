import pytest

from dmsctl.errors import BadInput
from dmsctl.versions import Software, applied, recorded, restored, upgraded

RUNNING = Software({"hadoop": "3.4.2", "keycloak": "26.10.0"}, serial=1)


def host(parts, releases=(), software=None):
    mark = {"members": {"a": {"parts": parts}}, **({"software": software.as_marked()} if software else {})}
    return {"mark": mark, "releases": [f"/opt/dms/{name}-0123456789" for name in releases]}


def test_marks_without_versions_go_by_the_newest_release():
    releases = ("keycloak-26.10.0", "keycloak-26.9.1", "hue-image", "ranger-plugin-2.9.0", "java-17.0.18")
    assert recorded({"a": host(["keycloak"], releases)}).versions == {"keycloak": "26.10.0"}


def test_newest_record_counts_and_pruned_services_do_not():
    later = upgraded(RUNNING, {"hadoop": "3.4.3"}, "first", back=False)
    survey = {"a": host(["hdfs-client"], software=RUNNING), "b": host(["hdfs-client"], software=later)}
    assert recorded(survey).versions == {"hadoop": "3.4.3"}


def test_apply_adds_components_and_changes_none():
    assert applied(RUNNING, {**RUNNING.versions, "java": "21.0.1"}) is RUNNING
    assert applied(RUNNING, {"vault": "2.0.1"}).versions == {**RUNNING.versions, "vault": "2.0.1"}
    with pytest.raises(BadInput, match="Run dmsctl upgrade"):
        applied(RUNNING, {"hadoop": "3.4.3"})
    with pytest.raises(BadInput, match="may not read its data"):
        applied(RUNNING, {"keycloak": "26.9.1"})


def test_upgrade_that_is_run_again_keeps_its_backup():
    first = upgraded(RUNNING, {"keycloak": "26.11.0"}, "first", back=False)
    assert (first.previous, first.backup) == ({"keycloak": "26.10.0"}, "first")
    assert upgraded(first, {"keycloak": "26.11.0"}, None, back=False) is first


def test_hadoop_goes_back_only_to_where_it_was():
    software = upgraded(RUNNING, {"hadoop": "3.4.3"}, "first", back=False)
    software = upgraded(software, {"keycloak": "26.11.0"}, "second", back=False)
    assert upgraded(software, {"hadoop": "3.4.2"}, None, back=True).versions["hadoop"] == "3.4.2"
    for wanted in ({"hadoop": "3.4.1"}, {"hadoop": "3.4.2", "keycloak": "26.10.0"}):
        with pytest.raises(BadInput):
            upgraded(software, wanted, None, back=True)


def test_restore_lowers_a_version_only_when_its_data_is_back():
    wanted, services = {"keycloak": "26.9.1"}, {"hdfs", "keycloak", "kerberos"}
    during, after = restored(RUNNING, wanted, ["keycloak"], services)
    assert (during.versions["keycloak"], after.versions["keycloak"]) == ("26.10.0", "26.9.1")
    assert after.serial > during.serial
    with pytest.raises(BadInput, match="may not read its data"):
        restored(RUNNING, wanted, ["kerberos"], services)
