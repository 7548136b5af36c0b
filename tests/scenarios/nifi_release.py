"""DMSCTL_TEST_NIFI names a folder with nifi-VERSION-bin.zip, which has the Hadoop NARs too."""

import os
from pathlib import Path

from dmsctl.artifacts.recipe import sha256_of

BUILT = os.environ.get("DMSCTL_TEST_NIFI")


def nifi_section(**otherwise):
    if not BUILT:
        return otherwise
    [file] = Path(BUILT).resolve().glob("nifi-*-bin.zip")
    return {"version": file.name.split("-")[1], "archive": {"url": str(file), "sha256": sha256_of(file)}}
