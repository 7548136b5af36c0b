"""The KDC's principals and master key, which can come back under another realm with the same passwords."""

from __future__ import annotations

import shutil
import struct
from collections.abc import Iterator

from ..paths import DATA_ROOT
from ..process import run
from . import folders
from .catalog import Record, Saving
from .restic import Repository
from .store import Store, stage

_OUR_MARK = b"dms:password".hex()
_SPECIAL_SALT = "4"
_NAME_LENGTH, _NOTE_COUNT, _KEY_COUNT, _NAME, _FIRST_NOTE = 2, 3, 4, 6, 15  # in a line of kdb5_util's dump


def save(saving: Saving, store: Store) -> None:
    folders.require(store)
    saving.record["realm"] = store.settings["realm"]
    with stage() as copy:
        run("kdb5_util", "dump", copy / "dump")
        run("cp", "--archive", DATA_ROOT / store.folders[0] / "realm/stash", copy)
        saving.folder("dump", copy, "--force")


def restore(repository: Repository, record: Record, store: Store) -> None:
    shutil.rmtree(draft := folders.draft_of(store), ignore_errors=True)
    repository("restore", "--quiet", f"--target={draft}", record["pieces"]["dump"]["id"])
    (home := draft / store.folders[0]).mkdir(mode=0o700)
    (realm := home / "realm").mkdir(mode=0o700)
    old, new = record["realm"], store.settings["realm"]
    lines = (draft / "dump").read_text(errors="surrogateescape").splitlines()
    (draft / "dump").write_text("".join(f"{line}\n" for line in moved(lines, old, new)), errors="surrogateescape")
    (realm / "stash").touch(0o600)
    (realm / "stash").write_bytes(stash_for(new, (draft / "stash").read_bytes()))
    run("kdb5_util", "-r", new, "-d", realm / "principal", "-sf", realm / "stash", "load", draft / "dump")
    run("chown", "--recursive", f"--reference={draft / 'stash'}", home)
    folders.put_in_place(store)


def moved(dump: list[str], old: str, new: str) -> Iterator[str]:
    """Leave out the principals of our services, which the role makes for the hosts that there are now."""
    for line in dump:
        fields = line.split("\t")
        if fields[0] != "princ":
            yield line
        elif "/" not in fields[_NAME] or _OUR_MARK not in line:
            yield line if old == new else "\t".join(_renamed(fields, old, new))


def _renamed(fields: list[str], old: str, new: str) -> list[str]:
    """A key is made of the password, the realm and the name. So each is told the salt that it was made with."""
    name = fields[_NAME].rpartition("@")[0]
    salt = (old + name.replace("/", "")).encode(errors="surrogateescape")
    at = _FIRST_NOTE + 3 * int(fields[_NOTE_COUNT])
    renamed = fields[:at]
    renamed[_NAME] = f"krbtgt/{new}@{new}" if name == f"krbtgt/{old}" else f"{name}@{new}"
    renamed[_NAME_LENGTH] = str(len(renamed[_NAME].encode(errors="surrogateescape")))
    for _ in range(int(fields[_KEY_COUNT])):
        end = at + 2 + 3 * int(fields[at])  # its number of parts, its version, and three fields for each part
        key, has_own_salt = fields[at:end], fields[at] == "2" and fields[at + 5] == _SPECIAL_SALT
        renamed += key if has_own_salt else ["2", *key[1:5], _SPECIAL_SALT, str(len(salt)), salt.hex()]
        at = end
    return renamed + fields[at:]


def stash_for(realm: str, stash: bytes) -> bytes:
    """A stash is a keytab. Each entry has its length, the number of parts in its name, and then its realm."""
    renamed, rest = stash[:2], stash[2:]
    while rest:
        length, parts, old = struct.unpack_from(">iHH", rest)
        entry = struct.pack(">HH", parts, len(realm)) + realm.encode() + rest[8 + old : 4 + length]
        renamed, rest = renamed + struct.pack(">i", len(entry)) + entry, rest[4 + length :]
    return renamed
