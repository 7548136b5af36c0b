"""Converges a service's packages, volume, account, folders, files and units. docs/extending.md says how."""

import base64
import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ansible.template import trust_as_template
from filelock import FileLock

from ansible_collections.dms.platform.plugins.plugin_utils import packages
from ansible_collections.dms.platform.plugins.plugin_utils.action import Action, Result
from dmsctl.errors import Failure
from dmsctl.units import record_path, render_unit, unit_path

_ARGUMENTS = {
    "name": {"required": True},
    "packages": {"type": "dict"},
    "volume": {"type": "dict"},
    "account": {},
    "groups": {"type": "list", "default": []},
    "directories": {"type": "dict", "default": {}},
    "files": {"type": "dict", "default": {}},
    "units": {"type": "dict", "default": {}},
}
_ADDED_UP = ("changes", "diff", "not_compared", "warnings")


class ActionModule(Action):
    def act(self, arguments: dict[str, Any]) -> Result:
        whole: Result = {key: [] for key in _ADDED_UP}
        for result in self._steps(self.validate_argument_spec(_ARGUMENTS)[1]):
            whole |= {**result, **{key: [*whole[key], *result.get(key, [])] for key in _ADDED_UP}}
            if result.get("failed"):
                break
        return whole

    def _steps(self, arguments: dict[str, Any]) -> Iterator[Result]:
        request = self._request(arguments)
        if arguments["packages"]:
            yield packages.install(self, arguments["packages"])
        if arguments["volume"]:
            yield self.in_session("volume", **arguments["volume"])
        if self._task.check_mode:
            request["planned"] = self._remember_planned(request["files"])
        yield (result := self.in_session("service", **request))
        if result.get("stale"):
            yield self._restart_in_turn(request)

    def _request(self, arguments: dict[str, Any]) -> dict[str, Any]:
        host, site, account = self.variables["dms_host"], self.variables["dms"]["site"], arguments["account"]
        files = [_file(path, self._rendered(dict(spec)), account) for path, spec in arguments["files"].items()]
        units = []
        for name, description in arguments["units"].items():
            own_files = description.get("reads", arguments["files"])
            reads = [unit_path(name), *own_files, *description.get("also_reads", [])]
            if description.get("outbound"):
                description, reads = self._with_way_out(description), [*reads, *site["authority_files"]]
            if account:  # not User=root: with it, systemd 257 takes CAP_SETUID from a sandboxed unit
                description = {**description, "service": {"User": account, **description["service"]}}
            files.append(_file(unit_path(name), {"content": render_unit(name, description, reads, host["device"])}))
            units.append(
                {
                    "name": name,
                    "reads": reads,
                    "record": record_path(name),
                    "reloads": "ExecReload" in description["service"],
                    "probe": host["units"].get(name, {}).get("probe"),
                }
            )
        owner = {
            "owner": account or "root",
            "group": account or "root",
            "mode": "0700" if account else "0755",
        }
        return {
            "name": arguments["name"],
            "account": account,
            "groups": arguments["groups"],
            "has_volume": bool(host["device"]),
            "directories": [{"path": path, **owner, **spec} for path, spec in arguments["directories"].items()],
            "files": files,
            "units": units,
            "namenodes": self.variables["dms"].get("hdfs", {}).get("urls", []),
            "timeout": int(self._templar.template(self.variables.get("dms_ready_timeout", 300))),
        }

    def _rendered(self, spec: dict[str, Any]) -> dict[str, Any]:
        """The template lookup would first copy all variables, which takes longer than the rendering."""
        if name := spec.pop("template", None):
            file = Path(self._find_needle("templates", name))
            templar = self._templar.copy_with_new_env(searchpath=[str(file.parent)])
            spec["content"] = templar.template(trust_as_template(file.read_text()), escape_backslashes=False) or ""
        return spec

    def _with_way_out(self, description: dict[str, Any]) -> dict[str, Any]:
        variables = {**description["service"].get("Environment", {}), **self.variables["dms"]["site"]["variables"]}
        return {**description, "service": {**description["service"], "Environment": variables}}

    def _remember_planned(self, files: list[dict[str, Any]]) -> dict[str, str]:
        """In check mode nothing is written, so later tasks learn here what their files would hold."""
        memory = self.run_file(f"planned-{self.variables['inventory_hostname']}")
        planned: dict[str, str] = json.loads(memory.read_bytes()) if memory.exists() else {}
        for file in files:
            if "content" in file:
                planned[file["path"]] = hashlib.sha256(base64.b64decode(file["content"])).hexdigest()
        memory.write_text(json.dumps(planned))
        return planned

    def _restart_in_turn(self, request: dict[str, Any]) -> Result:
        """One host at a time, and none after a failure. Ansible's `throttle` promises neither."""
        failure = self.run_file("restart-failed")
        with FileLock(self.run_file("restarting")):
            if failure.exists():
                raise Failure(f"{request['name']} was left running as it was, since {failure.read_text()} failed.")
            failure.write_text(f"{request['name']} on {self.variables['inventory_hostname']}")
            result = self.in_session("service", **request, restart=True)
            if not (result.get("failed") or result.get("unreachable")):
                failure.unlink()
        return result


def _file(path: str, spec: dict[str, Any], account: str | None = None) -> dict[str, Any]:
    if "content" in spec:
        spec["content"] = base64.b64encode(spec["content"].encode()).decode()
    elif "base64" in spec:
        spec["content"] = spec.pop("base64")
    # A service reads its secrets through its group, and cannot change its own configuration.
    access = {"mode": "0640", "group": account} if account else {"mode": "0600"}
    return {"path": path, **(access if spec.get("secret") else {}), **spec}
