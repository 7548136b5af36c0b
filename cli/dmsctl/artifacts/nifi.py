"""NiFi from Apache's zip or the operator's own, with the Hadoop NARs and a Java of its own."""

import fnmatch
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dmsctl.artifacts import maven
from dmsctl.artifacts.apache import FromApache
from dmsctl.artifacts.jvm import FromConda
from dmsctl.artifacts.recipe import Lock
from dmsctl.errors import Failure

_HADOOP = ("nifi-hadoop-libraries-nar", "nifi-hadoop-nar")  # Apache publishes them apart from its zip


@dataclass
class NifiFromApache(FromApache):
    java: FromConda

    @property
    def path(self) -> str:
        return f"nifi/{self.version}/nifi-{self.version}-bin.zip"

    def request(self) -> Any:
        return [self.java.version, super().request()]

    def ingredients(self) -> Any:
        return self.java.ingredients()

    def resolve(self, scratch: Path, shipped: Lock) -> Lock:
        lock = super().resolve(scratch, shipped)
        file = self.tarball(lock, scratch)
        held = {Path(name).name for name in self._library(file)}
        self.keep(file, lock)
        lacking = [
            f"org.apache.nifi:{nar}:{self.version}::nar" for nar in _HADOOP if f"{nar}-{self.version}.nar" not in held
        ]
        return {**lock, **self.java.resolve(scratch, shipped), "maven": lacking and maven.hashes(lacking, scratch)}

    def build(self, lock: Lock, scratch: Path, prefix: str) -> Path:
        library = self._library(file := self.tarball(lock, scratch))
        with zipfile.ZipFile(file) as archive:
            archive.extractall(scratch / "unpacked")
        root = scratch / "unpacked" / library[0].partition("/")[0]
        for nar in maven.fetch(lock["maven"], scratch).values() if lock["maven"] else ():
            nar.rename(root / "lib" / nar.name)
        self.java.build(lock, scratch, prefix).rename(root / "java")
        return root

    def _library(self, file: Path) -> list[str]:
        """Return the zip's entries under lib, if it is this version of NiFi."""
        landmark, names = f"lib/nifi-runtime-{self.version}.jar", []
        if zipfile.is_zipfile(file):
            with zipfile.ZipFile(file) as archive:
                names = fnmatch.filter(archive.namelist(), "nifi-*/lib/*")
        if not fnmatch.filter(names, f"*/{landmark}"):
            raise Failure(f"{file.name} is not a zip of NiFi {self.version}: it has no nifi-{self.version}/{landmark}.")
        return names
