"""platform.yml as an inventory source."""

import gc
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleParserError
from ansible.plugins.inventory import BaseInventoryPlugin

from dmsctl.environment import FILE_NAME, Environment
from dmsctl.errors import Failure
from dmsctl.inventory import Inventory

DOCUMENTATION = """
name: environment
short_description: Hosts, groups and variables from an environment's platform.yml
description: Reading the inventory changes nothing, and puts no secret in it.
"""


class InventoryModule(BaseInventoryPlugin):
    NAME = "dms.platform.environment"

    def verify_file(self, path: str) -> bool:
        return Path(path).name == FILE_NAME and Path(path).is_file()

    def parse(self, inventory: Any, loader: Any, path: str, cache: bool = True) -> None:
        super().parse(inventory, loader, path, cache)
        model = Inventory(Environment(Path(path).parent))
        try:
            self._fill(inventory, model)
        except Failure as failure:
            raise AnsibleParserError(str(failure)) from None
        gc.freeze()  # each task's worker would otherwise go through, and so copy, all that is loaded by now

    def _fill(self, inventory: Any, model: Inventory) -> None:
        for name, host in model.topology.hosts.items():
            inventory.add_host(name)
            for group in model.groups(host):
                inventory.add_child(inventory.add_group(group), name)
            # As host variables, so that group_vars cannot contradict the file.
            for variable, value in model.variables(host).items():
                inventory.set_variable(name, variable, value)
