"""What this collection's actions share."""

import os
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from dmsctl.environment import Environment
from dmsctl.errors import Failure
from dmsctl.holder import Holder

Result = dict[str, Any]


class Action(ActionBase):
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> Result:
        super().run(tmp, task_vars)
        self.variables = task_vars or {}
        self._notices: list[str] = []
        try:
            result = self.act(dict(self._task.args))
        except Failure as failure:
            return {"failed": True, "msg": str(failure), "exit_code": failure.exit_code, "notices": self._notices}
        finally:
            self.cleanup()
        return {"notices": self._notices, **result, "changed": bool(result.get("changes"))}

    def act(self, arguments: dict[str, Any]) -> Result:
        raise NotImplementedError

    @property
    def environment(self) -> Environment:
        return Environment(Path(self.variables["dms"]["folder"]))

    @property
    def holder(self) -> Holder:
        return Holder.of(os.getppid())  # ansible-playbook, which forked this worker

    def tell(self, notice: str) -> None:
        self._notices.append(notice)
        Display().warning(notice)

    def on_host(self, module: str, **arguments: Any) -> Result:
        return dict(self._execute_module(f"dms.platform.{module}", arguments, task_vars=self.variables))

    def run_file(self, name: str) -> Path:
        """Return a path that all tasks of this run share, and that ends with the run."""
        return Path(constants.DEFAULT_LOCAL_TMP, f"dms-{name}")


class ControllerAction(Action):
    _requires_connection = False

    def cleanup(self, force: bool = False) -> None:
        """Nothing was put on a host."""
