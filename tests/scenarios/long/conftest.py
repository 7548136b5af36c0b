import pytest
from tests.cloud.fixtures import cloud  # noqa: F401
from tests.scenarios.deployment import SMALL
from tests.scenarios.portal import Portal
from tests.scenarios.project import Project


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Two workers share the tests. Those of one platform stay together, and in their order."""
    for item in items:
        shared = {"campus", "cloud", "faults", "transfers"} & {*item.fixturenames}
        item.add_marker(pytest.mark.xdist_group(min(shared, default=item.path.stem)))


@pytest.fixture(scope="session")
def faults(environment):
    """One platform for all faults. Each test leaves it healthy."""
    with environment("faults", SMALL) as deployment:
        deployment.set("ckan/max_upload", "64 MB")
        deployment.dmsctl("apply")
        yield deployment


@pytest.fixture(scope="session")
def lab(faults):
    return faults


@pytest.fixture(scope="session")
def portal(lab):
    return Portal(lab)


@pytest.fixture(scope="module")
def project(cloud, environment):  # noqa: F811
    """Each module leaves it as it found it."""
    project = Project(cloud, environment)
    project.contents()  # Neutron makes the default security group when first asked
    baseline = project.contents()
    yield project
    assert project.contents() == baseline
