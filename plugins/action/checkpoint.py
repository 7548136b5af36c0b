"""Gives a NameNode that has no folder the SecondaryNameNode's checkpoint, streamed through the controller."""

import subprocess
from typing import Any

from ansible_collections.dms.platform.plugins.plugin_utils.action import ControllerAction, Result
from dmsctl.access import access_to
from dmsctl.errors import Failure
from dmsctl.process import run
from dmsctl.services import DATA_ROOT

_SEND = f"systemctl stop hdfs-secondary-namenode; tar -c -C {DATA_ROOT} secondary-namenode"
_RECEIVE = f"""set -e; cd {DATA_ROOT}/restoring; rm -rf secondary-namenode; tar -x
mv secondary-namenode/checkpoint secondary-namenode/name; sync -f ."""
_FINISH = f"mv -T {DATA_ROOT}/restoring/secondary-namenode {DATA_ROOT}/namenode"


class ActionModule(ControllerAction):
    def act(self, arguments: dict[str, Any]) -> Result:
        access, namenode = access_to(self.environment), self.variables["inventory_hostname"]
        with subprocess.Popen(access.root_command(arguments["host"], _SEND, "-n"), stdout=subprocess.PIPE) as sender:
            done = subprocess.run(
                access.root_command(namenode, _RECEIVE), stdin=sender.stdout, capture_output=True, text=True
            )
        if sender.returncode or done.returncode:
            raise Failure(f"The checkpoint did not arrive from {arguments['host']}. {done.stderr.strip()}")
        run(*access.root_command(namenode, _FINISH))
        return {
            "changes": [{"resource": f"namespace, from the checkpoint on {arguments['host']}", "action": "restore"}]
        }
