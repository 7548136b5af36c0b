import os
import socket
from contextlib import contextmanager

import pytest
from tests.scenarios.deployment import Deployment

from dmsctl.lab.client import why_no_lab


@pytest.fixture(scope="session", autouse=True)
def machine_for_labs(tmp_path_factory):
    if reason := why_no_lab():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"This machine cannot host a lab: {reason}.")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CONFIG_HOME", str(home := tmp_path_factory.mktemp("home")))
        patch.setenv("XDG_STATE_HOME", str(home))
        patch.delenv("DMSCTL_VAULT_PASSWORD_FILE", raising=False)
        # Browsers and curl send *.localhost to loopback by themselves, and Python does not.
        look_up = socket.getaddrinfo
        patch.setattr(
            socket, "getaddrinfo", lambda name, *rest, **options: look_up(_loopback_or(name), *rest, **options)
        )
        yield


def _loopback_or(name):
    return "127.0.0.1" if str(name).endswith(".localhost") else name


@pytest.fixture(scope="session")
def environment(tmp_path_factory):
    """Makes an environment that is destroyed afterwards, whatever happens."""

    @contextmanager
    def make(name, text, **options):
        deployment = Deployment(tmp_path_factory.mktemp("team") / "our platforms" / name, text, **options)
        try:
            yield deployment
        finally:
            deployment.dmsctl("destroy", "--yes")

    return make
