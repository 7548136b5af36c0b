"""Installs packages from the host's apt sources or, if a bundle is in use, from that alone."""

import tempfile
from pathlib import Path
from typing import Any

from ansible_collections.dms.platform.plugins.plugin_utils.action import Action, Result
from dmsctl.artifacts.bundle_file import INDEX, packages_folder
from dmsctl.artifacts.bundle_in_use import bundle_in_use


def install(action: Action, arguments: dict[str, Any]) -> Result:
    if not (bundle := bundle_in_use()):
        return action.in_session("packages", **arguments)
    folder, host = packages_folder(action.variables["dms_found"]["system"]), action.variables["inventory_hostname"]
    arguments = {**arguments, "index": bundle.read(f"{folder}/{INDEX}").decode()}
    if "wanted" not in (result := action.in_session("packages", **arguments)):
        return result
    remote = f"{action._make_tmp_path()}/packages.tar"
    with tempfile.NamedTemporaryFile(dir=bundle.folder) as local:
        bundle.repack([f"{folder}/{name}" for name in result["wanted"]], Path(local.name))
        action._transfer_file(local.name, remote)
    result = action.in_session("packages", **arguments, archive=remote)
    if older := result.get("downgraded"):
        action.tell(f"{host} went back to the bundle's {', '.join(older)}. Upgrade it once its apt sources answer.")
    if removed := result.get("removed"):
        action.tell(f"apt removed {', '.join(removed)} from {host}, to make way for the bundle's packages.")
    return result
