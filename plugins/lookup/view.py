"""The file's people, organizations and collections, for the tasks that converge them."""

import json
from pathlib import Path
from typing import Any

from ansible.plugins.lookup import LookupBase

from dmsctl import governance, institution, people, policies, transfers, webhooks
from dmsctl.backup import folder, settings
from dmsctl.environment import Environment
from dmsctl.monitoring import alerting, targets
from dmsctl.secrets.store import SecretStore

DOCUMENTATION = """
name: view
short_description: Read views of the users, organizations and collections
description: The result is one JSON text with a key for each view, since Ansible is slow to pass thousands of values.
options:
  _terms:
    description: Names of the views in this file.
    required: true
"""


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: dict[str, Any], **_: Any) -> list[str]:
        environment = Environment(Path(variables["dms"]["folder"]))
        views: dict[str, Any] = {
            "access_groups": governance.access_groups,
            "accounts": people.accounts,
            "alertmanager": lambda _: alerting.alertmanager_files(environment, SecretStore(environment).read()),
            "backup": lambda _: settings.for_hosts(environment, variables["dms_run"]["software"][1]["versions"]),
            "backup_folder": lambda _: folder.packed(environment),
            "collections": governance.collections,
            "disabled": people.disabled,
            "groups": people.groups,
            "home_quotas": people.home_quotas,
            "institution": institution.rules,
            "open_folders": policies.open_folders,
            "organizations": people.organizations,
            "passwords": lambda topology: people.passwords(topology, SecretStore(environment).read()),
            "policies": policies.policies,
            "storage_quotas": people.storage_quotas,
            "targets": targets.targets,
            "transfers": lambda _: transfers.rules(environment, SecretStore(environment).read()),
            "webhooks": lambda _: webhooks.webhooks(environment, SecretStore(environment).read()),
        }
        return [json.dumps({term: views[term](environment.topology) for term in terms})]
