import pytest
from tests.scenarios.long.transfers import servers


@pytest.fixture(scope="package")
def transfers(environment, tmp_path_factory):
    with environment("transfers", servers.PLATFORM) as deployment:
        servers.set_up(deployment, tmp_path_factory.mktemp("keys"))
        yield deployment
