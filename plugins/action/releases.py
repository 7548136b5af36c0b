"""Sends a host the releases that it lacks, from the controller's cache."""

from typing import Any

from ansible_collections.dms.platform.plugins.plugin_utils.action import Action, Result
from dmsctl.prepare import releases_of


class ActionModule(Action):
    def act(self, arguments: dict[str, Any]) -> Result:
        paths, installed = self.variables["dms_run"]["releases"], self.variables["dms_found"]["releases"]
        missing = [name for name in arguments["names"] if paths[name] not in installed]
        changes = [{"resource": paths[name], "action": "install"} for name in missing]
        if not missing or self._task.check_mode:
            return {"changes": changes}

        releases, inbox, archives = releases_of(self.environment), self._make_tmp_path(), []
        for name in missing:
            file, sha256 = releases[name].packed()
            archives.append({"file": f"{inbox}/{file.name}", "sha256": sha256, "path": paths[name]})
            self._transfer_file(str(file), archives[-1]["file"])
        result = self.on_host("releases", archives=archives)
        return result if result.get("failed") else {"changes": changes}
