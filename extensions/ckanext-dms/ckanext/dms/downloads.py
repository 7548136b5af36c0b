"""CKAN decides who may download; nginx sends the bytes."""

from pathlib import Path
from urllib.parse import quote

import ckan.plugins.toolkit as toolkit
import flask
from ckanext.dms import storage
from ckanext.dms.uploads import LinkingUpload

_NGINX_LOCATION = "/_dms/files"


def hand_to_nginx(response: flask.Response) -> flask.Response:
    request = flask.request
    is_file = response.direct_passthrough and response.status_code in (200, 206, 304)
    if not (is_file and (request.endpoint or "").endswith("resource.download")):
        return response
    response.close()
    kept = {name: value for name, value in response.headers if name in ("Content-Type", "Content-Disposition")}
    return sent_by_nginx(Path(LinkingUpload({}).get_path(request.view_args["resource_id"])), kept)


def sent_by_nginx(file: Path, headers: dict[str, str]) -> flask.Response:
    path = file.resolve().relative_to(storage.root().resolve())
    return flask.Response(headers={**headers, "X-Accel-Redirect": f"{_NGINX_LOCATION}/{quote(str(path))}"})


def keep_out_of_shared_caches(response: flask.Response) -> flask.Response:
    # CKAN marks replies to token holders as public, private files included.
    if not toolkit.current_user.is_anonymous:
        flask.request.environ["__no_cache__"] = True
    return response
