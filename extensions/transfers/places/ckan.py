"""A CKAN dataset as one user. Its uploads are files, named as their resources are; a slash in a name makes a folder."""

import hashlib
import hmac
import posixpath
import re
import secrets
import time
from contextlib import AsyncExitStack
from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any
from urllib.parse import quote

from yarl import URL

from ..errors import Failed
from . import http
from .place import Chunks, Digests, Entry, Target

_DIGEST_LENGTH = 2 * hashlib.sha256().digest_size


class _NotFound(Failed):
    pass


class Ckan(Target):
    files_at_once = 4
    shows_unfinished = False

    async def open(self, cleanup: AsyncExitStack) -> str:
        self._session = await cleanup.enter_async_context(http.new_session(patience=3600))
        self._url, name = URL(self.settings["ckan"]["url"]), self.end.address.name
        self._links: str = self.settings["ckan"]["links"]
        self._resources: dict[str, list[dict[str, Any]]] = {}
        try:
            dataset = await self._act("package_show", json={"id": name})
        except _NotFound:
            dataset = {"id": "", "resources": []}
        if dataset.get("state") == "deleted":
            raise Failed(f"The dataset {name} is deleted.")
        self.dataset_id, wanted = dataset["id"], self.end.address.path
        for resource in dataset["resources"]:
            self._resources.setdefault(path := _path_of(resource), []).append(resource)
            if wanted == f"/{resource['id']}":
                self._resources[wanted := path] = [resource]
                break
        return wanted

    def _headers(self) -> dict[str, str]:
        """ckanext.dms.acting_for checks it."""
        claim = f"{int(time.time()) + 600} {self.settings['subject_prefix']}{self.user}"
        signature = hmac.digest(self.settings["ckan"]["secret"].encode(), claim.encode(), "sha256").hex()
        return {"X-Acting-For": f"{signature} {claim}"}

    async def _act(self, action: str, headers: dict[str, str] | None = None, **options: Any) -> Any:
        url, headers = self._url / "api/3/action" / action, {**self._headers(), **(headers or {})}
        async with http.request(self._session, "CKAN", "POST", url, headers=headers, **options) as reply:
            answer = await reply.json() if reply.content_type == "application/json" else {}
        if not answer.get("success"):
            error = {key: value for key, value in answer.get("error", {}).items() if key != "__type"}
            message = f"CKAN says: {error.get('message') or error or reply.reason}"
            raise (_NotFound if reply.status == HTTPStatus.NOT_FOUND else Failed)(message)
        return answer["result"]

    def _resource(self, path: str) -> dict[str, Any]:
        if len(found := self._resources[path]) > 1:
            raise Failed(f"The dataset has {len(found)} resources of this name. Rename one, or give its ID.")
        return found[0]

    async def stat(self, path: str) -> Entry | None:
        for resource in self._resources.get(path, []):
            stamp = f"{resource['id']} {resource['size']} {resource['last_modified']}"
            # An editor can type any size, and a link could lead anywhere.
            return Entry(path, "file" if resource["url_type"] == "upload" else "other", resource["size"], stamp)
        inside = (name for name in self._resources if name.startswith(f"{path}/"))
        return Entry(path, "folder") if any(inside) or (path == "/" and self.dataset_id) else None

    async def children(self, folder: str) -> list[Entry]:
        start = folder.rstrip("/") + "/"
        names = {path.removeprefix(start).partition("/")[0] for path in self._resources if path.startswith(start)}
        return [entry for name in sorted(names) if (entry := await self.stat(start + name))]

    async def read(self, file: Entry, offset: int = 0) -> Chunks:
        url = self._url / "dataset" / self.dataset_id / "resource" / self._resource(file.path)["id"] / "download"
        headers = {**self._headers(), **({"Range": f"bytes={offset}-"} if offset else {})}
        async with http.request(self._session, "CKAN", "GET", url, headers=headers, allow_redirects=False) as reply:
            if reply.status != (HTTPStatus.PARTIAL_CONTENT if offset else HTTPStatus.OK):
                raise Failed(f"CKAN answers the download with {reply.status} {reply.reason}.")
            async for chunk in reply.content.iter_any():
                yield chunk

    async def make_folder(self, path: str) -> None:
        if self.dataset_id:
            return
        name = self.end.address.name
        organizations = await self._act("organization_list_for_user", json={"permission": "create_dataset"})
        if len(organizations) != 1:
            choice = "several organizations" if organizations else "no organization"
            raise Failed(f"There is no dataset {name}, and you can make one in {choice}. Make it in CKAN first.")
        wanted = {"name": name, "title": name, "owner_org": organizations[0]["id"], "private": True}
        self.dataset_id = (await self._act("package_create", json=wanted))["id"]

    def _is_too_large(self, size: int | None) -> bool:
        return bool((size or 0) > self.settings["ckan"]["max_upload_mb"] << 20)

    def _saving(self, path: str) -> tuple[str, dict[str, str]]:
        if re.search("[\ud800-\udfff]", path):
            raise Failed("CKAN cannot hold a name that is not UTF-8.")
        if path in self._resources:
            return "resource_patch", {"id": self._resource(path)["id"]}
        return "resource_create", {"package_id": self.dataset_id, "name": path[1:]}

    def is_our_link(self, path: str) -> bool:
        found = self._resources.get(path, [])
        return bool(self._links and found and all(resource["url"].startswith(self._links) for resource in found))

    def would_link(self, file: Entry) -> bool:
        return bool(self._links) and self._is_too_large(file.size)

    async def link(self, path: str, file: Entry) -> bool:
        """Publish a file in HDFS where it is. Say whether that changed anything."""
        wanted, (action, fields) = {"url": self._links + quote(file.path[1:]), "size": file.size}, self._saving(path)
        if path in self._resources and wanted.items() <= self._resource(path).items():
            return False
        # An upload that it replaces becomes an earlier version.
        replaced = {
            "clear_upload": True,
            "url_type": "",
            "hash": "",
            "last_modified": datetime.now(UTC).replace(tzinfo=None).isoformat(),
        }
        self._resources[path] = [await self._act(action, json={**fields, **wanted, **replaced})]
        return True

    async def upload(self, path: str, chunks: Chunks, size: int | None, digests: Digests) -> None:
        """CKAN keeps nothing of a form that ends early, so a file needs no other name while it is sent."""
        if self._is_too_large(size):
            advice = " Copy it to HDFS, and from there to CKAN, which then links to it." if self._links else ""
            raise Failed(f"CKAN takes files of up to {self.settings['ckan']['max_upload_mb']} MB.{advice}")
        (action, fields), boundary = self._saving(path), secrets.token_hex()

        def heading(name: str, more: str = "") -> str:
            return f'\r\n--{boundary}\r\nContent-Disposition: form-data; name="{name}"{more}\r\n\r\n'

        file_name = re.sub(r'["\\\x00-\x1f]', "_", posixpath.basename(path))
        before = "".join(heading(name) + text for name, text in fields.items())[2:]
        start, end = (before + heading("upload", f'; filename="{file_name}"')).encode(), f"\r\n--{boundary}--\r\n"

        async def form() -> Chunks:
            yield start
            async for chunk in chunks:
                yield chunk
            yield f"{heading('hash')}{digests.sha256}{end}".encode()

        headers = {"Content-Type": f"multipart/form-data; boundary={boundary}"}
        if size is not None:  # otherwise nginx collects the file first
            headers["Content-Length"] = str(len(start) + size + len(heading("hash") + end) + _DIGEST_LENGTH)
        with http.Body(form()) as body:
            self._resources[path] = [await self._act(action, headers, data=body)]


def _path_of(resource: dict[str, Any]) -> str:
    """Whoever names a resource must not choose where it lands."""
    names = [name for name in (resource["name"] or "").split("/") if name not in ("", ".", "..")]
    return "/" + ("/".join(names) or posixpath.basename(resource["url"]).strip(".") or resource["id"])
