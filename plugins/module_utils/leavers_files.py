"""A person's files in HDFS. As a program, it writes their home to standard output as a tar file."""

from __future__ import annotations

import sys
import tarfile
from collections.abc import Iterator

from .process import FAILURES
from .webhdfs import FileSystem, Status, is_folder


def walk(files: FileSystem, top: str) -> Iterator[tuple[str, Status]]:
    folders = [top]
    while folders:
        for path, status in files.children(folders.pop()):
            yield path, status
            if is_folder(status):
                folders.append(path)


def export(files: FileSystem, home: str) -> None:
    """By hand, since tarfile reads from a file, and this has chunks."""
    write = sys.stdout.buffer.write
    for path, status in walk(files, home):
        member = tarfile.TarInfo(f"home{path.removeprefix(home)}")
        member.type, member.size = tarfile.DIRTYPE if is_folder(status) else tarfile.REGTYPE, status["length"]
        member.mode, member.mtime = int(status["permission"], 8) | 0o600, status["modificationTime"] // 1000
        write(member.tobuf())
        for chunk in files.read(path, member.size) if member.size else ():
            write(chunk)
        write(bytes(-member.size % tarfile.BLOCKSIZE))
    write(bytes(tarfile.RECORDSIZE))


if __name__ == "__main__":
    try:
        export(FileSystem(sys.argv[3:], sys.argv[2]), sys.argv[1])
    except FAILURES as failure:
        sys.exit(str(failure))
