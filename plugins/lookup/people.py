"""The file's people and organizations, for the tasks that converge them."""

import json
from pathlib import Path
from typing import Any

from ansible.plugins.lookup import LookupBase

from dmsctl import people
from dmsctl.environment import Environment
from dmsctl.secrets.store import SecretStore

DOCUMENTATION = """
name: people
short_description: Read views of the users and organizations
description: The result is one JSON text with a key for each view, since Ansible is slow to pass thousands of values.
options:
  _terms:
    description: Any of accounts, disabled, groups, home_quotas, organizations and passwords.
    required: true
"""


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: dict[str, Any], **_: Any) -> list[str]:
        environment = Environment(Path(variables["dms"]["folder"]))
        views: dict[str, Any] = {
            "accounts": people.accounts,
            "disabled": people.disabled,
            "groups": people.groups,
            "home_quotas": people.home_quotas,
            "organizations": people.organizations,
            "passwords": lambda topology: people.passwords(topology, SecretStore(environment).read()),
        }
        return [json.dumps({term: views[term](environment.topology) for term in terms})]
