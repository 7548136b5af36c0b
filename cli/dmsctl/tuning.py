"""The roles' variables that an operator sets in group_vars."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import yaml
from ansible.errors import AnsibleUndefinedVariable
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from dmsctl.collection import COLLECTION
from dmsctl.errors import BadInput


def refuse_bad_tuning(variables_by_host: Mapping[str, Mapping[str, Any]]) -> None:
    """Ansible would check each role when it reaches it, with a task for each host, and after others have run."""
    options = {
        name: option
        for file in COLLECTION.glob("roles/*/meta/argument_specs.yml")
        for entry_point in yaml.load(file.read_bytes(), yaml.CSafeLoader)["argument_specs"].values()
        for name, option in entry_point.get("options", {}).items()
    }
    hosts_by_problem: dict[str, list[str]] = {}
    for host, variables in variables_by_host.items():
        for name in options.keys() & variables.keys():
            with suppress(AnsibleUndefinedVariable):  # it is made of what only its role knows
                checked = ArgumentSpecValidator({name: options[name]}).validate({name: variables[name]})
                for problem in checked.error_messages:
                    hosts_by_problem.setdefault(problem, []).append(host)
    if hosts_by_problem:
        lines = (f"For {', '.join(hosts)}: {problem}" for problem, hosts in hosts_by_problem.items())
        raise BadInput("\n".join([*lines, "  Mend it in the environment's group_vars or host_vars."]))
