"""An upload is written once: to a nameless file in the storage folder, which then gets its name.

Until then the kernel frees it when the request ends, however it ends.
"""

import io
import os
import uuid
from pathlib import Path
from typing import Any

import ckan.plugins.toolkit as toolkit
from ckan import model
from ckan.lib.uploader import ResourceUpload
from ckanext.dms import quotas, storage


class Spool(io.BufferedRandom):
    def __init__(self) -> None:
        nameless = os.open(toolkit.config["ckan.storage_path"], os.O_TMPFILE | os.O_RDWR, 0o640)
        super().__init__(io.FileIO(nameless, "r+"))

    def keep_as(self, path: Path) -> None:
        self.flush()
        os.fsync(self.fileno())  # the database is about to say that the file exists
        path.parent.mkdir(parents=True, exist_ok=True)
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            draft = f"{path.name}~{uuid.uuid4().hex}"  # a link cannot replace a file
            os.link(f"/proc/self/fd/{self.fileno()}", draft, dst_dir_fd=folder, follow_symlinks=True)
            (path.parent / draft).replace(path)
            os.fsync(folder)
        finally:
            os.close(folder)


class LinkingUpload(ResourceUpload):
    def __init__(self, resource: dict[str, Any]) -> None:
        super().__init__(resource)
        # By the time of `upload`, the row has the new file's name.
        before = (self.filename or self.clear) and resource.get("id") and model.Resource.get(resource["id"])
        self._name_before = before.url if before and before.url_type == "upload" else "file"

    def upload(self, id: str, max_size: int = 10) -> None:
        if self.filename:
            if self.filesize > max_size << 20:
                raise toolkit.ValidationError({"upload": ["File upload too large"]})
            quotas.require_room(model.Resource.get(id).package.owner_org, self.filesize, "upload")
        if self.filename or self.clear:
            storage.keep_as_version(id, self._name_before)
        if self.filename and isinstance(self.upload_file, Spool):
            self.upload_file.keep_as(Path(self.get_path(id)))
        else:
            super().upload(id, max_size)
