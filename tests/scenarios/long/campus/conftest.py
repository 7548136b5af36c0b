import pytest
from tests.scenarios.campus import PLATFORM, Campus
from tests.scenarios.outside import Outside


@pytest.fixture(scope="package")
def campus(environment, tmp_path_factory):
    with Outside(tmp_path_factory.mktemp("outside")) as outside, environment("campus", PLATFORM) as lab:
        yield Campus(lab, outside)


@pytest.fixture(scope="package")
def lab(campus):
    return campus.lab


@pytest.fixture(scope="package")
def sites(campus):
    return campus.sites


@pytest.fixture(scope="package")
def university(campus):
    return campus.university


@pytest.fixture(scope="package")
def ana(sites):
    return sites.person("ana").with_token()


@pytest.fixture(scope="package")
def bence(sites):
    return sites.person("bence").with_token()


@pytest.fixture(scope="package")
def marta(sites):
    return sites.person("marta").with_token()
