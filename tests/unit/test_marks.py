import pytest

from dmsctl import marks
from dmsctl.errors import BadInput


def members(**parts):
    return {name: {"parts": ["host", *own]} for name, own in parts.items()}


def test_what_left_the_file_is_found_and_stays_a_member():
    before = members(a=["ckan", "datanode"], b=["datanode"])
    wanted = members(a=["ckan"])
    left = marks.leftovers({"a": {"members": before}}, wanted)
    assert left == {"a": {"parts": ["datanode"]}, "b": {"parts": ["host", "datanode"]}}
    assert marks.with_leftovers(wanted, left) == before


def test_stale_mark_on_another_host_does_not_bring_a_pruned_service_back():
    wanted = members(a=[], b=[])
    assert marks.leftovers({"a": {"members": wanted}, "b": {"members": members(a=["ckan"], b=[])}}, wanted) == {}


def test_only_a_single_service_counts_as_moved():
    marks.refuse_moves(members(a=["datanode"]), members(b=["datanode"]))
    with pytest.raises(BadInput, match="namenode has its data on a"):
        marks.refuse_moves(members(a=["namenode"]), members(b=["namenode"]))


def test_older_or_foreign_secrets_are_refused():
    values = {"ca/certificate": "ours", "ckan/secret-key": "x"}
    found = {"a": marks.new_mark("id", None, values, values)}
    marks.refuse_other_secrets(found, values, "vault")
    with pytest.raises(BadInput, match="lacks ckan/secret-key"):
        marks.refuse_other_secrets(found, {"ca/certificate": "ours"}, "vault")
    with pytest.raises(BadInput, match="other secrets"):
        marks.refuse_other_secrets(found, {**values, "ca/certificate": "theirs"}, "vault")
