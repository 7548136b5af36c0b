"""What this collection's actions share."""

import json
import os
import shlex
import uuid
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display
from filelock import FileLock

from ansible_collections.dms.platform.plugins.plugin_utils import session, shared
from dmsctl.environment import Environment
from dmsctl.errors import Failure
from dmsctl.holder import Holder

Result = dict[str, Any]


class Action(ActionBase):
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> Result:
        super().run(tmp, task_vars)
        self.variables = task_vars or {}
        self._notices: list[str] = []
        self._playbook = os.getppid()  # ansible-playbook, which forked this worker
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
        return shared.environment_in(str(self.variables["dms"]["folder"]))

    @property
    def holder(self) -> Holder:
        return Holder.of(self._playbook)

    def tell(self, notice: str) -> None:
        self._notices.append(notice)
        self.warn(notice)

    def warn(self, notice: str) -> None:
        """Only for those who watch Ansible itself."""
        Display().warning(notice)

    def on_host(self, module: str, **arguments: Any) -> Result:
        return dict(self._execute_module(f"dms.platform.{module}", arguments, task_vars=self.variables))

    def in_session(self, module: str, **arguments: Any) -> Result:
        """As `on_host`, in a fraction of the time."""
        id, environment = uuid.uuid4().hex, dict[str, Any]()
        self._compute_environment_string(environment)
        modes = {"check": self._task.check_mode, "diff": self._task.diff}
        variables = {name: str(value) for name, value in environment.items()}
        request = {"id": id, "module": module, "arguments": arguments, "environment": variables, **modes}
        output = self._output_of(f"{json.dumps(request)}\n".encode(), id)
        if not (last := output.strip().rpartition("\n")[2]).startswith("{"):
            return {"failed": True, "msg": f"The module {module} broke off.", "stderr": output}
        return dict(json.loads(last))

    def _output_of(self, request: bytes, id: str) -> str:
        self._require_the_run()
        command = session.start_command(self.variables["ansible_python_interpreter"])
        if self._can_keep_a_session():
            user = self.get_become_option("become_user") if self._connection.become else ""
            folder = self.run_file(f"session-{self.variables['inventory_hostname']}-{user}")
            kept = session.Session(folder, self._playbook)
            if (answer := kept.ask(request, id)) is None:  # the first task, or the first after a reboot
                self._require_the_run()
                answer = kept.begin(self._ssh(command), self._opening() + request, id)
            if answer is not None:
                return answer
            self._require_the_run()
        done = self._low_level_execute_command(command, in_data=self._opening() + request)
        return session.answer_among(done["stdout"].splitlines(keepends=True), id) or str(done["stderr"])

    def _require_the_run(self) -> None:
        """A worker outlives a run that is killed, and must not take the end of its session for a reboot."""
        if os.getppid() != self._playbook:
            raise Failure("The run has ended.")

    def _can_keep_a_session(self) -> bool:
        """Not where Ansible must answer a prompt, nor for another host, whose session may be waiting for this task."""
        become, connection = self._connection.become, self._connection
        prompts = become and (become.name != "sudo" or become.get_option("become_pass"))
        return connection.transport == "ssh" and not (
            prompts or connection.get_option("password") or self._task.delegate_to
        )

    def _ssh(self, command: str) -> list[bytes]:
        connection = self._connection
        if connection.become:
            command = connection.become.build_become_command(command, connection._shell)
        connection.host = connection.get_option("host")
        words = connection._build_command(connection.get_option("ssh_executable"), "ssh", connection.host, command)
        Display().vvv(f"SSH: SESSION {shlex.join(map(os.fsdecode, words))}", host=connection.host)
        return list(words)

    def _opening(self) -> bytes:
        with FileLock(f"{(file := self.run_file('opening'))}.lock"):
            if not file.exists():
                file.write_bytes(session.opening())
        return file.read_bytes()

    def run_file(self, name: str) -> Path:
        """Return a path that all tasks of this run share, and that ends with the run."""
        return Path(constants.DEFAULT_LOCAL_TMP, f"dms-{name}")


class ControllerAction(Action):
    _requires_connection = False

    def cleanup(self, force: bool = False) -> None:
        """Nothing was put on a host."""
