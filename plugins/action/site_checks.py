"""Tries the site's servers: from the host or, with `from_controller`, from here. Only the jump host stops a run."""

import json
from typing import Any

from ansible_collections.dms.platform.plugins.module_utils.site_probes import problems
from ansible_collections.dms.platform.plugins.plugin_utils.action import Action, Result
from dmsctl import site_checks
from dmsctl.playbook import CONTROLLER
from dmsctl.secrets.store import SecretStore


class ActionModule(Action):
    def act(self, arguments: dict[str, Any]) -> Result:
        environment, site = self.environment, self.variables["dms"]["site"]
        values = SecretStore(environment).read() if site["smtp"] else {}
        if arguments.get("from_controller"):
            site_checks.require_jump_host(environment)
            found = problems(site_checks.for_controller(environment, values), site["authorities"])
            return self._report(CONTROLLER, [*found, *site_checks.expired_authorities(environment)])
        host = environment.topology.hosts[self.variables["inventory_hostname"]]
        checks = site_checks.for_host(environment.topology, host, self.variables["dms_found"], values)
        if self._task.check_mode and self.variables.get("lab_hosts", {}).get("has_another_way_out"):
            checks = [check for check in checks if "proxy" not in check]  # the controller has tried that one
        given = {"authorities": site["authorities"], "resolvers": site["resolvers"]}
        result = self.on_host("site_checks", checks=json.dumps(checks), **given)
        return self._report(host.name, result["problems"]) if "problems" in result else result

    def _report(self, place: str, found: list[str]) -> Result:
        for problem in found:
            self.warn(f"{problem} (from {place})")
        return {"site_problems": [{"host": place, "problem": problem} for problem in found]}
