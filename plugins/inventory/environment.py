"""platform.yml as an inventory source."""

from __future__ import annotations

import gc
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ansible.errors import AnsibleParserError
from ansible.plugins.inventory import BaseInventoryPlugin
from ansible.plugins.loader import filter_loader, lookup_loader, test_loader

from ansible_collections.dms.platform.plugins.plugin_utils.package import require_matching_package

if TYPE_CHECKING:
    from dmsctl.inventory import Inventory

DOCUMENTATION = """
name: environment
short_description: Hosts, groups and variables from an environment's platform.yml
description: Reading the inventory changes nothing, and puts no secret in it.
"""


def _load_what_tasks_share() -> None:
    """Each task has a process of its own, which would otherwise load these again."""
    for name in ("combine", "dms.platform.key_values"):
        filter_loader.get(name)
    test_loader.get("match")
    for name in ("file", "template", "dms.platform.secret"):
        lookup_loader.get(name)


class InventoryModule(BaseInventoryPlugin):
    NAME = "dms.platform.environment"

    def verify_file(self, path: str) -> bool:
        return Path(path).name == "platform.yml" and Path(path).is_file()

    def parse(self, inventory: Any, loader: Any, path: str, cache: bool = True) -> None:
        super().parse(inventory, loader, path, cache)
        require_matching_package()  # every run begins here, so the package is imported only after this
        from dmsctl import site_network
        from dmsctl.environment import Environment
        from dmsctl.errors import Failure
        from dmsctl.inventory import Inventory

        model = Inventory(Environment(Path(path).parent))
        try:
            site_network.adopt(model.environment)  # here, so that every task of the run has it
            self._fill(inventory, model)
        except Failure as failure:
            raise AnsibleParserError(str(failure)) from None
        _load_what_tasks_share()
        gc.freeze()  # each task's worker would otherwise go through, and so copy, all that is loaded by now

    def _fill(self, inventory: Any, model: Inventory) -> None:
        for name, host in model.topology.hosts.items():
            inventory.add_host(name)
            for group in model.groups(host):
                inventory.add_child(inventory.add_group(group), name)
            # As host variables, so that group_vars cannot contradict the file.
            for variable, value in model.variables(host).items():
                inventory.set_variable(name, variable, value)
