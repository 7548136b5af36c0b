"""Where Hue's own ways with HDFS would lose a file, open one to others, or close one to a collection's writers."""

import logging
import posixpath
import re
import uuid
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from desktop.lib import export_csvxls
from desktop.lib.fs.proxyfs import ProxyFS
from desktop.lib.rest import resource
from desktop.lib.rest.http_client import HttpClient
from django.conf import settings
from django.http import JsonResponse
from hadoop.cluster import get_hdfs
from hadoop.fs.exceptions import WebHdfsException
from hadoop.fs.webhdfs import WebHdfs

# The modes that Hue asks for, 755 and 644, would mask a collection's writers out of what is made in it.
_UNMASKED = {("MKDIRS", "0755"): "777", ("CREATE", "0644"): "666"}
_NO_REASON = "HDFS broke off the upload. Is the folder's quota used up?"  # a DataNode then just hangs up

_drafts: ContextVar[list[str]] = ContextVar("drafts")
_execute, _strip_normpath = HttpClient.execute, WebHdfs.strip_normpath


def install() -> None:
    export_csvxls.DOWNLOAD_CHUNK_SIZE = 32 << 20  # each piece costs two requests and a delegation token
    # Hue decodes every piece as text, for a log line that it then drops.
    resource.smart_str = lambda value, **_: "" if isinstance(value, bytes) else str(value)
    HttpClient.execute = _execute_unmasked
    WebHdfs.strip_normpath = _whole_path
    WebHdfs.mkswap = _new_draft
    # The editor restores a file's mode as the superuser, which HDFS refuses. Its owner may do it.
    ProxyFS.do_as_superuser = lambda fs, action, *arguments, **options: action(*arguments, **options)
    settings.FILE_UPLOAD_HANDLERS = ["hadoop.fs.upload.HDFSfileUploadHandler"]  # the others write to this host
    settings.MIDDLEWARE.append(f"{__name__}.as_the_user")


def as_the_user(serve: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def act(request: Any) -> Any:
        (hdfs := get_hdfs()).setuser(request.user.username)  # a thread would keep its last user
        drafts: list[str] = []
        _drafts.set(drafts)
        try:
            return _refused_upload(request) or serve(request)
        finally:
            for draft in drafts:  # Hue leaves that of a failed upload behind
                _discard(hdfs, draft)

    return act


def _refused_upload(request: Any) -> Any:
    """Take in an upload. Where HDFS refuses a piece, as over a quota, Hue would show a traceback with no reason."""
    try:
        if request.path == "/filebrowser/upload/file":
            request.FILES.keys()
    except WebHdfsException as error:
        while request.read(1 << 20):  # a browser reads no answer until it has sent all
            pass
        reason = re.search(r'"message":"(.*?)(\\n|"})', str(error))  # the rest has a token in it
        return JsonResponse({"status": -1, "data": reason[1] if reason else _NO_REASON})
    return None


def _discard(hdfs: Any, draft: str) -> None:
    try:
        if hdfs.exists(draft):
            hdfs.remove(draft, skip_trash=True)
    except (OSError, WebHdfsException) as error:
        if getattr(error, "code", None) != 403:  # where the person may not write, none was made
            logging.error("%s may be left behind: %s", draft, error)


def _new_draft(hdfs: Any, filename: str, subdir: str = "", suffix: str = "", basedir: str = "") -> str:
    """Hue would take NAME.tmp, and delete the file that has that name."""
    _drafts.get().append(draft := posixpath.join(basedir, f".upload-{uuid.uuid4().hex}"))
    return draft


def _whole_path(hdfs: Any, path: str) -> str:
    """Hue reads a path as a URL, and so takes `notes?` for `notes`."""
    return str(hdfs.normpath(path) if path.startswith("/") else _strip_normpath(hdfs, path))


def _execute_unmasked(client: Any, method: str, path: str, params: Any = None, **options: Any) -> Any:
    if params and (unmasked := _UNMASKED.get((params.get("op"), params.get("permission")))):
        params = {**params, "unmaskedpermission": unmasked}
    return _execute(client, method, path, params, **options)
