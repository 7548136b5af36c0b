"""nginx asks here, with the headers alone, before it reads a large request body."""

import ckan.plugins.toolkit as toolkit
import flask
from ckan import authz, model
from ckanext.dms import quotas

MB = 1 << 20
LARGEST_IN_MEMORY = 100 * MB  # CKAN reads any body but a multipart one whole

blueprint = flask.Blueprint("dms", __name__)


@blueprint.route("/_dms/gate")
def decide() -> flask.Response:
    length = flask.request.environ.get("DMS_BODY_LENGTH")
    multipart = flask.request.environ.get("DMS_BODY_TYPE", "").lower().startswith("multipart/form-data")
    if refusal := _refusal(int(length) if length else None, multipart):
        return flask.Response(status=403, headers={"X-Refusal": refusal})
    return flask.Response(status=204)


def _refusal(length: int | None, multipart: bool) -> str | None:
    if toolkit.current_user.is_anonymous or not toolkit.current_user.is_active:
        return "Sign in, or send an API token, to upload."
    if length and length <= (toolkit.config["ckan.max_image_size"] + 1) * MB:
        return None  # everybody may have a profile picture
    if not _edits_datasets():
        return "This account may not edit any dataset."
    if not multipart and length and length > LARGEST_IN_MEMORY:
        return "Only a multipart file upload may be larger than 100 MB."
    if multipart and length and _is_beyond_every_quota(length - MB):  # the rest of the form is no file
        return "This is more than the quota of your organization has room for."
    return None


def _is_beyond_every_quota(size: int) -> bool:
    """Which organization it is for is in the body. A collaborator's may be any."""
    if not quotas.are_set() or authz.check_config_permission("allow_dataset_collaborators"):
        return False
    listed = toolkit.get_action("organization_list_for_user")(
        {"user": toolkit.current_user.name}, {"permission": "create_dataset"}
    )
    return bool(listed) and not any(quotas.has_room(model.Group.get(found["id"]), size) for found in listed)


def _edits_datasets() -> bool:
    user = toolkit.current_user
    if authz.is_authorized_boolean("package_create", {"user": user.name}, {}):
        return True
    if not authz.check_config_permission("allow_dataset_collaborators"):
        return False
    shared = toolkit.get_action("package_collaborator_list_for_user")({"user": user.name}, {"id": user.id})
    return any(share["capacity"] != "member" for share in shared)
