import os
from contextlib import contextmanager

import pytest
from tests.scenarios.deployment import Deployment
from tests.scenarios.people import resolving_localhost

from dmsctl.lab.client import why_no_lab


@pytest.fixture(scope="session", autouse=True)
def machine_for_labs(tmp_path_factory):
    if reason := why_no_lab():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"This machine cannot host a lab: {reason}.")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CONFIG_HOME", str(home := tmp_path_factory.mktemp("home")))
        patch.setenv("XDG_STATE_HOME", str(home))
        patch.delenv("DMSCTL_VAULT_PASSWORD_FILE", raising=False)
        with resolving_localhost():
            yield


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
