"""One connection to the cloud, with the SDK's errors put in the operator's terms."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import keystoneauth1.exceptions
import openstack.config
import openstack.connection
import openstack.exceptions

from dmsctl import site_network
from dmsctl.cloud.credentials import credential_variables
from dmsctl.environment import Environment
from dmsctl.errors import BadInput, Failure

Cloud = Any
"""An openstack.connection.Connection. The SDK builds its services at run time, so their types say little."""

API_ERRORS = (openstack.exceptions.SDKException, keystoneauth1.exceptions.ClientException)

# Nova shows a server's flavor by name from 2.47 on; Cinder grows an attached volume from 3.42 on.
_OLDEST = {"compute": (2, 47), "block_storage": (3, 42)}
_PARALLEL = 9  # one for each kind that a survey lists


@contextmanager
def connect(environment: Environment) -> Iterator[Cloud]:
    site_network.adopt(environment)
    os.environ.update(credential_variables(environment))
    try:
        # keystoneauth retries 429 and 503, and signs in again after a 401.
        region = openstack.config.get_cloud_region(
            app_name="dmsctl", status_code_retries=6, connect_retries=2, api_timeout=120
        )
        cloud = openstack.connection.Connection(config=region)
        cloud.authorize()
    except API_ERRORS as error:
        raise Failure(
            f"Cannot sign in to OpenStack: {error}\n"
            "  Name an entry of clouds.yaml in openstack.cloud, or set the OS_* variables."
        ) from None
    try:
        with cloud:
            _check_versions(cloud)
            yield cloud
    except API_ERRORS as error:
        raise Failure(f"OpenStack refused: {error}") from None


def in_parallel(*calls: Callable[[], Any]) -> list[Any]:
    """All calls finish before the first error is raised, so that none is left half-way."""
    with ThreadPoolExecutor(_PARALLEL) as pool:
        futures = [pool.submit(call) for call in calls]
    return [future.result() for future in futures]


def _check_versions(cloud: Cloud) -> None:
    for service, needed in _OLDEST.items():
        advice = f"Take {service}_api_version and {service}_default_microversion out of the cloud's entry."
        try:
            proxy = getattr(cloud, service)
        except (openstack.exceptions.ConfigException, openstack.exceptions.NotSupported) as mismatch:
            raise BadInput(f"{mismatch}\n  {advice}") from None
        pinned = proxy.default_microversion and tuple(map(int, str(proxy.default_microversion).split(".")))
        if (usable := pinned or proxy.get_endpoint_data().max_microversion or (0, 0)) < needed:
            problem = f"The {service} API is at version {_text(usable)}, and dmsctl needs {_text(needed)} or newer."
            raise BadInput(f"{problem}\n  {advice}" if pinned else problem)


def _text(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))
