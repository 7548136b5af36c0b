"""enter.py NAMESPACE COMMAND...: runs a program in a network namespace, as the same user."""

import json
import os
import sys
import tempfile

from dmsctl import enter
from dmsctl.root import as_root


def main(namespace, *command):
    request = enter.Request(
        list(command), dict(os.environ), namespace, "/etc/hosts", os.getuid(), os.getgid(), os.getgroups()
    )
    with tempfile.NamedTemporaryFile("w", delete=False) as file:  # its reader removes it
        json.dump(request, file)
    enter.become(as_root([sys.executable, "-BP", "-m", enter.__name__, file.name]))


if __name__ == "__main__":
    main(*sys.argv[1:])
