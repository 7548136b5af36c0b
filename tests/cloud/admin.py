"""Starting and removing the cloud, as root. It is a lab with another supervisor, and ends as cleanly."""

import os
import sys

from tests.cloud.layout import CLOUD, REPOSITORY

from dmsctl.lab import admin


def start(owner, environment):
    os.environ.update(PYTHONPATH=str(REPOSITORY), TEST_CLOUD_ENVIRONMENT=environment)
    admin.main("start", str(CLOUD.path), owner, "tests.cloud.supervisor")


def remove():
    admin.main("remove", str(CLOUD.path))


if __name__ == "__main__":
    {"start": start, "remove": remove}[sys.argv[1]](*sys.argv[2:])
