"""The file's people, organizations and collections, for the tasks that converge them."""

import json
from typing import Any

from ansible.plugins.lookup import LookupBase

from ansible_collections.dms.platform.plugins.plugin_utils.shared import environment_in, secrets_in
from dmsctl import governance, institution, people, policies, transfers, webhooks
lazy from dmsctl.backup import folder, settings
lazy from dmsctl.monitoring import alerting, targets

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
        environment = environment_in(place := str(variables["dms"]["folder"]))
        views: dict[str, Any] = {
            "access_groups": governance.access_groups,
            "accounts": people.accounts,
            "alertmanager": lambda _: alerting.alertmanager_files(environment, secrets_in(place)),
            "backup": lambda _: settings.for_hosts(environment, variables["dms_run"]["software"][1]["versions"]),
            "backup_folder": lambda _: folder.packed(environment),
            "collections": governance.collections,
            "disabled": people.disabled,
            "groups": people.groups,
            "home_quotas": people.home_quotas,
            "institution": institution.rules,
            "open_folders": policies.open_folders,
            "organizations": people.organizations,
            "passwords": lambda topology: people.passwords(topology, secrets_in(place)),
            "policies": policies.policies,
            "storage_quotas": people.storage_quotas,
            "targets": targets.targets,
            "transfers": lambda _: transfers.rules(environment, secrets_in(place)),
            "webhooks": lambda _: webhooks.webhooks(environment, secrets_in(place)),
        }
        return [json.dumps({term: views[term](environment.topology) for term in terms})]
