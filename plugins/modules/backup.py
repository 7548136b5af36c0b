"""The host's half of the backup action."""

from __future__ import annotations

import json

from ..module_utils.backup import state
from ..module_utils.backup.job import job_of
from ..module_utils.host import Host, execute
from ..module_utils.process import stop_with_the_caller

DOCUMENTATION = """
module: backup
short_description: Save the manifest, or this host's stores
description: It takes turns with the timer. The platform goes on serving.
"""

_ARGUMENTS = {
    "step": {"choices": ["manifest", "stores"], "required": True},
    "id": {"required": True},
    "host": {"required": True},
    "target": {"required": True, "no_log": True},
}


def back_up(host: Host) -> None:
    stop_with_the_caller()
    if not host.check and (host.params["step"] == "stores" or state.settings()["leader"] == host.params["host"]):
        with job_of(host.params["host"], on_demand=True, target=json.loads(host.params["target"])) as job:
            save = job.save_manifest if host.params["step"] == "manifest" else job.save_stores
            save(host.params["id"], job.backups())


if __name__ == "__main__":
    execute(back_up, _ARGUMENTS, reads_only=True)
