"""platform.yml as an inventory source."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from ansible.errors import AnsibleParserError
from ansible.plugins.inventory import BaseInventoryPlugin

from ansible_collections.dms.platform.plugins.plugin_utils.package import require_matching_package

if TYPE_CHECKING:
    from dmsctl.inventory import Inventory

DOCUMENTATION = """
name: environment
short_description: Hosts, groups and variables from an environment's platform.yml
description: Reading the inventory changes nothing, and puts no secret in it.
"""


class InventoryModule(BaseInventoryPlugin):
    NAME = "dms.platform.environment"

    def verify_file(self, path: str) -> bool:
        return Path(path).name == "platform.yml" and Path(path).is_file()

    def parse(self, inventory: Any, loader: Any, path: str, cache: bool = True) -> None:
        super().parse(inventory, loader, path, cache)
        require_matching_package()  # every run begins here, so the package is imported only after this
        from ansible_collections.dms.platform.plugins.plugin_utils import shared
        from dmsctl import site_network
        from dmsctl.errors import Failure
        from dmsctl.inventory import Inventory

        model = Inventory(shared.environment_in(folder := str(Path(path).parent.resolve())))
        try:
            site_network.adopt(model.environment)  # here, so that every task of the run has it
            self._fill(inventory, model)
        except Failure as failure:
            raise AnsibleParserError(str(failure)) from None
        shared.preload(folder)

    def _fill(self, inventory: Any, model: Inventory) -> None:
        for group in ("dms_absent", "dms_to_resize"):  # the provider fills them
            inventory.add_group(group)
        for name, host in model.topology.hosts.items():
            inventory.add_host(name)
            for group in model.groups(host):
                inventory.add_child(inventory.add_group(group), name)
            # As host variables, so that group_vars cannot contradict the file.
            for variable, value in model.variables(host).items():
                inventory.set_variable(name, variable, value)
