"""Has one host of each system download packages with all that they need, and brings them to the controller."""

from pathlib import Path
from typing import Any

from ansible_collections.dms.platform.plugins.plugin_utils.action import Action, Result
from dmsctl.artifacts.bundle_file import packages_folder
from dmsctl.process import run


class ActionModule(Action):
    def act(self, arguments: dict[str, Any]) -> Result:
        system = self.variables["dms_found"]["system"]
        try:
            (folder := Path(arguments["folder"], packages_folder(system))).mkdir(parents=True)
        except FileExistsError:  # another host of this system came first
            return {}
        remote, local = f"{self._make_tmp_path()}/packages.tar", folder / "packages.tar"
        result = self.on_host("package_closure", names=arguments["names"], archive=remote)
        if result.get("failed"):
            return result
        self._connection.fetch_file(remote, str(local))
        run("tar", "--extract", "--no-same-owner", "--file", local, "--directory", folder)
        local.unlink()
        return {"systems": [system], "changes": [{"resource": f"packages for {system}", "action": "download"}]}
