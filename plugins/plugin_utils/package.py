"""The Python package dmsctl, which a copy of the collection from ansible-galaxy does not bring."""

import hashlib
import json
import sys
from importlib.util import find_spec
from pathlib import Path

from ansible.errors import AnsibleParserError

_THIS_COPY = Path(__file__).parents[2]
_CODE = ("extensions/", "playbooks/", "plugins/", "roles/")


def require_matching_package() -> None:
    if not find_spec("dmsctl"):
        raise AnsibleParserError(
            f"dms.platform needs the Python package dmsctl, which {sys.executable} does not have.\n"
            "  Run `pip install .` in a clone of dmsctl, with Python 3.15, and use the ansible-playbook that it brings."
        )
    from dmsctl.collection import COLLECTION

    if (listing := _THIS_COPY / "FILES.json").exists() and (other := _first_difference(listing, COLLECTION)):
        raise AnsibleParserError(
            f"The collection in {_THIS_COPY} is not from the same version as the package dmsctl: {other} differs.\n"
            "  Build and install both from one commit, or delete that folder, since the package has its own copy."
        )


def _first_difference(listing: Path, packaged: Path) -> str | None:
    """Go by the digests that ansible-galaxy noted when it built this copy. Many commits share a version number."""
    for entry in json.loads(listing.read_bytes())["files"]:
        if entry["ftype"] == "file" and entry["name"].startswith(_CODE):
            file = packaged / entry["name"]
            if not file.is_file() or hashlib.sha256(file.read_bytes()).hexdigest() != entry["chksum_sha256"]:
                return str(entry["name"])
    return None
