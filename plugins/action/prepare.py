"""Compares the hosts' marks with the file, then provides secrets and releases unless `look_only`."""

from typing import Any

from ansible_collections.dms.platform.plugins.plugin_utils.action import ControllerAction, Result
from dmsctl.artifacts.bundle_in_use import bundle_in_use, refuse_other_systems
from dmsctl.errors import BadInput
from dmsctl.inventory import Inventory
from dmsctl.prepare import Purpose, prepare, take_stock
from dmsctl.tuning import refuse_bad_tuning


class ActionModule(ControllerAction):
    def act(self, arguments: dict[str, Any]) -> Result:
        inventory = Inventory(self.environment)
        variables = {host: self.variables["hostvars"][host] for host in self.variables["ansible_play_hosts"]}
        survey = {host: own["dms_found"] for host, own in variables.items()}
        if bundle := bundle_in_use():
            refuse_other_systems(bundle, ((host, found["system"]) for host, found in survey.items()))
        if arguments.get("look_only"):
            return take_stock(inventory, survey)
        refuse_bad_tuning(variables)
        left_out = set(self.variables["groups"]["all"]) - {*survey, *self.variables["groups"].get("dms_absent", [])}
        if left_out and not self.variables["dms"]["new"] and not any(found["mark"] for found in survey.values()):
            # The guards against lost secrets and moved data read the marks.
            raise BadInput(
                "--limit names only new hosts, which cannot tell what exists.\n"
                "  Add one that is in use, or leave --limit out."
            )
        given = self.variables.get
        purpose = Purpose(given("dms_stores"), given("dms_upgrade"), arguments.get("starts_nothing", False))
        return prepare(inventory, survey, self._task.check_mode, self.tell, purpose)
