"""A resource's earlier files. Whoever may download the resource may download them."""

import mimetypes
from datetime import UTC, datetime
from typing import Any

import ckan.plugins.toolkit as toolkit
import flask
from ckan import model
from ckanext.dms import downloads, storage

blueprint = flask.Blueprint("dms_versions", __name__, url_prefix="/dataset/<id>/resource/<resource_id>/version")


@toolkit.side_effect_free
def resource_version_list(context: Any, data_dict: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the files that a resource had before, the latest first.

    :param id: the resource's ID
    """
    toolkit.check_access("resource_version_list", context, data_dict)
    return described(toolkit.get_action("resource_show")(context, {"id": toolkit.get_or_bust(data_dict, "id")}))


def resource_version_delete(context: Any, data_dict: dict[str, Any]) -> None:
    """Delete an earlier file for good.

    :param id: the resource's ID
    :param version: the version's ID
    """
    resource_id, version_id = toolkit.get_or_bust(data_dict, ["id", "version"])
    toolkit.check_access("resource_version_delete", context, data_dict)
    storage.remove_version(_find(context, resource_id, version_id))
    model.Session.commit()


@toolkit.chained_action
def dataset_purge(original: Any, context: Any, data_dict: dict[str, Any]) -> None:
    dataset = model.Package.get(data_dict.get("id"))
    resources = [resource.id for resource in dataset.resources_all] if dataset else []
    original(context, data_dict)
    for resource_id in resources:  # CKAN would leave them, where nobody counts or finds them
        storage.remove_all(resource_id)
    model.Session.commit()


@toolkit.auth_allow_anonymous_access
def _may_list(context: Any, data_dict: dict[str, Any]) -> dict[str, bool]:
    return {"success": toolkit.check_access("resource_show", context, data_dict)}


def _may_delete(context: Any, data_dict: dict[str, Any]) -> dict[str, bool]:
    return {"success": toolkit.check_access("resource_update", context, data_dict)}


ACTIONS = {action.__name__: action for action in (resource_version_list, resource_version_delete, dataset_purge)}
AUTH = {"resource_version_list": _may_list, "resource_version_delete": _may_delete}


def described(resource: dict[str, Any]) -> list[dict[str, Any]]:
    place = {"id": resource["package_id"], "resource_id": resource["id"], "qualified": True}
    return [
        {
            "id": version.id,
            "name": version.file.name,
            "size": (status := version.file.stat()).st_size,
            "uploaded": datetime.fromtimestamp(status.st_mtime, UTC).replace(tzinfo=None).isoformat(),
            "replaced": datetime.strptime(version.id, storage.VERSION_ID).isoformat(),
            "url": toolkit.url_for("dms_versions.download", version=version.id, name=version.file.name, **place),
        }
        for version in storage.versions(resource["id"])
    ]


def _find(context: Any, resource_id: str, version_id: str) -> storage.Version:
    resource = toolkit.get_action("resource_show")(context, {"id": resource_id})
    for version in storage.versions(resource["id"]):
        if version.id == version_id:
            return version
    raise toolkit.ObjectNotFound("The resource has no such version.")


@blueprint.get("/<version>/<name>")
def download(id: str, resource_id: str, version: str, name: str) -> Any:
    try:
        file = _find({"user": toolkit.current_user.name}, resource_id, version).file
    except toolkit.ObjectNotFound:
        return toolkit.abort(404, toolkit._("Resource not found"))
    except toolkit.NotAuthorized:
        return toolkit.abort(403, toolkit._("Not authorized to download resource"))
    response = downloads.sent_by_nginx(
        file, {"Content-Type": mimetypes.guess_type(file.name)[0] or "application/octet-stream"}
    )
    response.headers.set("Content-Disposition", "attachment", filename=file.name)
    return response


@blueprint.post("/<version>/delete")
def delete(id: str, resource_id: str, version: str) -> Any:
    try:
        toolkit.get_action("resource_version_delete")({}, {"id": resource_id, "version": version})
    except toolkit.ObjectNotFound:
        return toolkit.abort(404, toolkit._("Resource not found"))
    except toolkit.NotAuthorized:
        return toolkit.abort(403, toolkit._("Not authorized to see this page"))
    return toolkit.redirect_to("resource.read", id=id, resource_id=resource_id)
