"""An upload is written once: to a nameless file in the storage folder, which then gets its name.

Until then the kernel frees it when the request ends, however it ends.
"""

import io
import os
import uuid
from pathlib import Path

import ckan.plugins.toolkit as toolkit
from ckan.lib.uploader import ResourceUpload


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
    def upload(self, id: str, max_size: int = 10) -> None:
        if not (self.filename and isinstance(self.upload_file, Spool)):
            super().upload(id, max_size)
        elif self.filesize > max_size << 20:
            raise toolkit.ValidationError({"upload": ["File upload too large"]})
        else:
            self.upload_file.keep_as(Path(self.get_path(id)))
