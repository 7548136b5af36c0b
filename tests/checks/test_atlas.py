import pytest

pytestmark = pytest.mark.service("atlas")


def test_admin_operations_are_for_admins_alone(atlas):
    assert [atlas.ask(user, "admin/patches")[0] for user in ("admin", "dms-verify")] == [200, 403]


@pytest.mark.service("collections")
def test_collections_are_found_but_not_by_an_outsider(platform, atlas):
    atlas.wait_for("typeName=hdfs_collection", {*platform.topology.platform.collections})
    assert atlas.names("dms-verify", "typeName=hdfs_collection") == set()
