"""Runs on a host, and prints as JSON what its ledgers say that we made there, each as it is now."""

import base64
import grp
import json
import pwd
from pathlib import Path


def made(kind: str) -> list[str]:
    lines = (line for ledger in sorted(Path("/var/lib/dms").glob("*/made")) for line in ledger.read_text().splitlines())
    return list(dict.fromkeys(name for found, name in map(json.loads, lines) if found == kind))


def access(path: Path) -> dict[str, str]:
    found = path.stat()
    owner, group = pwd.getpwuid(found.st_uid).pw_name, grp.getgrgid(found.st_gid).gr_name
    return {"path": str(path), "owner": owner, "group": group, "mode": f"{found.st_mode & 0o7777:04o}"}


def reads(unit: str) -> list[str]:
    record = Path(f"/run/dms-started-{unit}")
    return [line.split("  ", 1)[1] for line in record.read_text().splitlines()] if record.exists() else []


paths = [*map(Path, made("file"))]
resources = {
    "accounts": made("account"),
    "directories": [access(path) for path in map(Path, made("tree")) if path.is_dir()],
    "links": {str(path): str(path.readlink()) for path in paths if path.is_symlink()},
    "files": [
        {**access(path), "content": base64.b64encode(path.read_bytes()).decode()}
        for path in paths
        if path.is_file() and not path.is_symlink()
    ],
    "units": {unit: reads(unit) for unit in made("unit")},
}
print(json.dumps(resources))
