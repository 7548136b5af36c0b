"""The `cloud` fixture. Import it into a conftest.py or a test module."""

import pytest
from tests.cloud import client


@pytest.fixture(scope="session")
def cloud():
    """The module `tests.cloud.client`, with the cloud up. A cloud that was up before stays up."""
    was_up = client.is_up()
    try:
        client.up()
        yield client
    finally:
        if not was_up:
            client.down()
