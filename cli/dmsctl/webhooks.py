"""The webhooks of the file, as the catalogue's followers need them."""

from collections.abc import Mapping
from typing import Any

from dmsctl.environment import Environment
from dmsctl.model.certificates import read_certificates
from dmsctl.site_network import proxy_to


def webhooks(environment: Environment, values: Mapping[str, str]) -> dict[str, dict[str, Any]]:
    secrets = environment.topology.webhook_secrets
    return {
        name: {
            **hook.model_dump(),
            "ca": hook.ca and read_certificates(environment.folder, hook.ca),
            "proxy": proxy_to(environment.topology, hook.url),
            "secret": values.get(secrets[name], ""),  # in a check run, it may be still to be made
        }
        for name, hook in environment.platform.webhooks.items()
    }
