"""Where the SDK, and the openstack command under `dmsctl exec`, find the cloud."""

import os

from dmsctl.environment import Environment


def credential_variables(environment: Environment) -> dict[str, str]:
    """The caller's own variables win, so that a colleague or a CI job uses another account with the same file."""
    variables = {}
    if (own := environment.folder.resolve() / "clouds.yaml").exists():
        variables["OS_CLIENT_CONFIG_FILE"] = str(own)
    if (name := environment.platform.openstack.cloud) and "OS_AUTH_URL" not in os.environ:
        variables["OS_CLOUD"] = name
    return {name: os.environ.get(name, value) for name, value in variables.items()}
