"""What a host reads on standard input in place of Ansible's wrapper: this text, and then a call of `start`."""

import importlib
import json
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType


class _Sent:
    """Finds and loads the package `dms` in memory."""

    def __init__(self, sources: dict[str, str]) -> None:
        self._sources = sources

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        is_ours = name.partition(".")[0] == "dms"
        return ModuleSpec(name, self, is_package=_file_of(name) not in self._sources) if is_ours else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        file = _file_of(module.__name__)
        exec(compile(self._sources.get(file, ""), file, "exec"), vars(module))


def _file_of(name: str) -> str:
    return f"{name.replace('.', '/')}.py"


def start(name: str, sources_as_json: str, request_as_json: str) -> None:
    sources = json.loads(sources_as_json)
    sys.meta_path.insert(0, _Sent(sources))
    vars(importlib.import_module("dms.plugins.module_utils.direct"))["request"] = json.loads(request_as_json)
    file = _file_of(f"dms.plugins.modules.{name}")
    exec(compile(sources[file], file, "exec"), {"__name__": "__main__", "__package__": "dms.plugins.modules"})
