"""What this collection's actions share."""

import json
import os
import shlex
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display
from filelock import FileLock

from dmsctl.environment import Environment
from dmsctl.errors import Failure
from dmsctl.holder import Holder
from dmsctl.host_programs import sources_of

Result = dict[str, Any]

_START = Path(__file__).with_name("direct_start.py")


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
        self.warn(notice)

    def warn(self, notice: str) -> None:
        """Only for those who watch Ansible itself."""
        Display().warning(notice)

    def on_host(self, module: str, **arguments: Any) -> Result:
        return dict(self._execute_module(f"dms.platform.{module}", arguments, task_vars=self.variables))

    def directly(self, module: str, **arguments: Any) -> Result:
        """As `on_host`, in less time. module_utils/direct.py says for which modules."""
        with FileLock(f"{(sources := self.run_file(f'sources-{module}'))}.lock"):
            if not sources.exists():
                sources.write_text(json.dumps(sources_of(f"plugins/modules/{module}.py")))
        request = json.dumps({"arguments": arguments, "check": self._task.check_mode, "diff": self._task.diff})
        program = f"{_START.read_text()}\nstart({module!r}, {sources.read_text()!r}, {request!r})\n"
        python = shlex.quote(self.variables["ansible_python_interpreter"])
        command = f"{self._compute_environment_string()} {python} -IS -X utf8 -"
        done = self._low_level_execute_command(command, in_data=program.encode())
        if done["rc"] or not done["stdout"].strip().endswith("}"):
            return {"failed": True, "msg": f"The module {module} broke off.", "stderr": done["stderr"]}
        return dict(json.loads(done["stdout_lines"][-1]))

    def run_file(self, name: str) -> Path:
        """Return a path that all tasks of this run share, and that ends with the run."""
        return Path(constants.DEFAULT_LOCAL_TMP, f"dms-{name}")


class ControllerAction(Action):
    _requires_connection = False

    def cleanup(self, force: bool = False) -> None:
        """Nothing was put on a host."""
