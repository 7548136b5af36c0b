"""dmsctl as somebody gets it who has no checkout, with the newest libraries that resolve."""

import os
import sys
from pathlib import Path

from tests.scenarios.deployment import REPOSITORY, run
from uv import find_uv_bin


def wheel(folder):
    """It is built from the source archive."""
    run(find_uv_bin(), "build", "--out-dir", folder, REPOSITORY)
    return next(folder.glob("*.whl"))


def as_a_tool(folder, source):
    """Return the words that run it in `folder`, with nothing but dmsctl added to the machine's own programs."""
    places = {"UV_TOOL_DIR": str(folder / "tools"), "UV_TOOL_BIN_DIR": str(folder / "bin")}
    run(find_uv_bin(), "tool", "install", "--python", sys.executable, source, env=os.environ | places)
    path = [str(folder / "bin"), *(entry for entry in os.get_exec_path() if not Path(entry).is_relative_to(sys.prefix))]
    return ("env", "--chdir", folder, f"PATH={os.pathsep.join(path)}", "dmsctl")
