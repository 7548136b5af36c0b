"""What an organization's files take on the volume, with earlier and deleted ones, and how much they may."""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any

import ckan.plugins.toolkit as toolkit
from ckan import model
from ckan.lib.formatters import localised_filesize
from ckanext.dms import storage
from ckanext.dms.steps import Step

_KEY = "dms.quotas"
_NONE = json.dumps({"own": {}, "usual": None})


def _stored() -> str:
    """CKAN's get_system_info would commit the upload's transaction."""
    return str(model.Session.query(model.SystemInfo.value).filter_by(key=_KEY).scalar() or _NONE)


def steps(wanted: dict[str, Any]) -> Iterator[Step]:
    if _stored() != (text := json.dumps(wanted, sort_keys=True)):
        yield Step({"quotas of CKAN's organizations": "set"}, partial(model.set_system_info, _KEY, text))


def are_set() -> bool:
    return _stored() != _NONE


def quota_of(organization: Any) -> int | None:
    quotas = json.loads(_stored())
    return int(quota) if (quota := quotas["own"].get(organization.name, quotas["usual"])) else None


def _resources_of(organization: Any) -> Any:
    datasets = model.Resource.package_id == model.Package.id
    return model.Session.query(model.Resource.id).filter(datasets, model.Package.owner_org == organization.id)


def _trash_of(organization: Any) -> Any:
    return _resources_of(organization).filter((model.Resource.state == "deleted") | (model.Package.state == "deleted"))


def _size_of(resources: Any) -> int:
    return sum(storage.size(row.id) for row in resources)


def has_room(organization: Any, size: int) -> bool:
    return (quota := quota_of(organization)) is None or _size_of(_resources_of(organization)) + size <= quota


def require_room(organization_id: str | None, size: int, field: str) -> None:
    """Others who need room there wait until the transaction ends."""
    organization = organization_id and model.Group.get(organization_id)
    if not (size and organization and (quota := quota_of(organization))):
        return
    model.Session.connection().exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext(%s))", (organization.id,))
    if (used := _size_of(_resources_of(organization))) + size > quota:
        figures = map(localised_filesize, (used, quota, size))
        message = "{} has used {} of its {}, so {} more do not fit. Delete earlier versions, or empty its trash."
        raise toolkit.ValidationError({field: [message.format(organization.name, *figures)]})


def check_move(dataset: Any, to: str | None, before: object, _: object) -> None:
    """A listener of Package.owner_org, since several actions set it."""
    if dataset.id and to != before:
        with model.Session.no_autoflush:
            require_room(to, sum(storage.size(resource.id) for resource in dataset.resources_all), "owner_org")


def _organization(data_dict: dict[str, Any]) -> Any:
    if not ((found := model.Group.get(toolkit.get_or_bust(data_dict, "id"))) and found.is_organization):
        raise toolkit.ObjectNotFound("Organization was not found.")
    return found


@toolkit.side_effect_free
def organization_storage_show(context: Any, data_dict: dict[str, Any]) -> dict[str, int | None]:
    """Return `quota`, `used`, and how much of that is `trash`, in bytes.

    :param id: the organization's name or ID
    """
    toolkit.check_access("organization_storage_show", context, data_dict)
    found = _organization(data_dict)
    return {"quota": quota_of(found), "used": _size_of(_resources_of(found)), "trash": _size_of(_trash_of(found))}


def organization_trash_empty(context: Any, data_dict: dict[str, Any]) -> None:
    """Delete the files of an organization's deleted resources and datasets for good.

    :param id: the organization's name or ID
    """
    toolkit.check_access("organization_trash_empty", context, data_dict)
    for row in _trash_of(_organization(data_dict)).all():
        storage.remove_all(row.id)
    model.Session.commit()


def _may_see(context: Any, data_dict: dict[str, Any]) -> dict[str, bool]:
    return {"success": toolkit.check_access("package_create", context, {"owner_org": _organization(data_dict).id})}


def _may_empty(context: Any, data_dict: dict[str, Any]) -> dict[str, bool]:
    return {"success": toolkit.check_access("organization_update", context, data_dict)}


ACTIONS = {action.__name__: action for action in (organization_storage_show, organization_trash_empty)}
AUTH = {"organization_storage_show": _may_see, "organization_trash_empty": _may_empty}


def shown(organization_id: str) -> dict[str, int | None] | None:
    """For the organization's page, if it has a quota and the visitor may upload."""
    try:
        has_quota = quota_of(_organization({"id": organization_id}))
        return dict(toolkit.get_action("organization_storage_show")({}, {"id": organization_id})) if has_quota else None
    except toolkit.NotAuthorized:
        return None
