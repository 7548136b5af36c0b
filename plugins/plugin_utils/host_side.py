"""What a host runs in place of Ansible's wrapper. It keeps all in memory, and ends when its standard input does.

The first line that it reads has the modules' sources. Each further line is a request, and gets one line as its answer.
"""

import base64
import importlib
import json
import os
import select
import sys
import traceback
import zlib
from contextlib import suppress
from functools import cache
from importlib.machinery import ModuleSpec
from types import CodeType, ModuleType
from typing import Any, NoReturn

_sources: dict[str, str] = {}


class _Sent:
    """Finds and loads the package `dms`."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        is_ours = name.partition(".")[0] == "dms"
        return ModuleSpec(name, self, is_package=name not in _sources) if is_ours else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        exec(_code_of(module.__name__), vars(module))


@cache
def _code_of(name: str) -> CodeType:
    return compile(_sources.get(name, ""), f"{name.replace('.', '/')}.py", "exec")


def _run(name: str, request: dict[str, Any]) -> NoReturn:
    try:
        os.environ.update(request["environment"])
        vars(importlib.import_module("dms.plugins.module_utils.direct"))["request"] = request
        exec(_code_of(name), {"__name__": "__main__", "__package__": name.rpartition(".")[0]})
    except Exception:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        os._exit(0)


def _output_of(request: dict[str, Any]) -> str:
    """A module has a process of its own, which may outlive this one, and inherits what has been imported."""
    name = f"dms.plugins.modules.{request['module']}"
    importlib.invalidate_caches()  # an earlier request may have installed a library
    with suppress(Exception):  # the module's process says why
        importlib.import_module(name)
    reader, writer = os.pipe()
    if not (child := os.fork()):
        os.close(reader)
        for source, target in ((os.open(os.devnull, os.O_RDONLY), 0), (writer, 1), (writer, 2)):
            os.dup2(source, target)
        _run(name, request)
    os.close(writer)
    output, events = bytearray(), select.poll()
    events.register(reader, select.POLLIN)
    events.register(1, select.POLLERR)
    while 1 not in dict(events.poll()):
        if not (chunk := os.read(reader, 1 << 16)):
            os.close(reader)
            os.waitpid(child, 0)
            return output.decode(errors="replace")
        output += chunk
    sys.exit()  # the caller is gone, which the module learns in turn from its output


def serve() -> None:
    _sources.update(json.loads(zlib.decompress(base64.b64decode(sys.stdin.readline()))))
    sys.meta_path.insert(0, _Sent())
    for request in map(json.loads, sys.stdin):
        print(f"\n{request['id']} {json.dumps(_output_of(request))}", flush=True)


if __name__ == "__main__":
    serve()
