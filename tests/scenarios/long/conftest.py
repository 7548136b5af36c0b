import pytest
from tests.scenarios.deployment import SMALL
from tests.scenarios.portal import Portal


@pytest.fixture(scope="session")
def lab(environment):
    """One platform for all faults. Each test leaves it healthy."""
    with environment("faults", SMALL) as deployment:
        deployment.set("ckan/max_upload", "64 MB")
        deployment.dmsctl("apply")
        yield deployment


@pytest.fixture(scope="session")
def portal(lab):
    return Portal(lab)
