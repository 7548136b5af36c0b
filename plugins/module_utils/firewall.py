"""The rules that the kernel holds, beside those of our files."""

from __future__ import annotations

import difflib
import hashlib
import re
import shutil

from .host import Host
from .ledger import Ledger
from .process import run

_LIST = "nft --stateless list table inet"


def converge_table(host: Host, rules: str) -> None:
    """`rules` replaces one table. Other tables are somebody else's."""
    if host.check and not shutil.which("nft"):  # the plan lists its package
        return
    table = re.findall(r"(?m)^table inet (\S+) \{", rules)[0]
    found = run(*_LIST.split(), table, check=False).stdout
    proof, digest = Ledger("host").folder / f"table-{table}", hashlib.sha256(f"{rules}{found}".encode()).hexdigest()
    if proof.exists() and proof.read_text() == digest:  # these two have been found alike before
        return
    # nft prints rules in words of its own, so ours are loaded where they touch nothing, and printed too.
    wanted = run("unshare", "--net", "sh", "-c", f"nft --file - && {_LIST} {table}", stdin=rules).stdout
    if found == wanted:
        if not host.check:
            proof.write_text(digest)
        return
    before, after = ([line.strip() for line in text.splitlines()] for text in (found, wanted))
    lines = (line for line in difflib.ndiff(before, after) if line[0] in "+-" and line[2:].strip("}"))
    edits = [f"{'has' if line[0] == '-' else 'lacks'} `{line[2:]}`" for line in lines]
    if host.change(f"firewall table {table}", "update" if found else "create", edits if found else ()):
        run("nft", "--file", "-", stdin=rules)
