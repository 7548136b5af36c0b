"""Our reader of HDFS's inotify stream, compiled here so that a host needs no compiler."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dmsctl.artifacts import maven
from dmsctl.artifacts.jvm import FromConda
from dmsctl.artifacts.recipe import Lock, Recipe, sha256_of
from dmsctl.collection import COLLECTION
from dmsctl.process import run

_SOURCE = COLLECTION / "extensions/catalogue/Inotify.java"
_COMPILED_AGAINST = [
    "com.google.code.gson:gson:2.9.0",
    *(f"org.apache.hadoop:hadoop-{module}:3.4.3" for module in ("annotations", "common", "hdfs-client")),
]


@dataclass
class InotifyRecipe(Recipe):
    name = "inotify"
    version = "1"
    java: FromConda

    def request(self) -> Any:
        return [self.java.version, _COMPILED_AGAINST]

    def ingredients(self) -> str:
        return sha256_of(_SOURCE)

    def resolve(self, scratch: Path, shipped: Lock) -> Lock:
        return {**self.java.resolve(scratch, shipped), "maven": maven.hashes(_COMPILED_AGAINST, scratch)}

    def build(self, lock: Lock, scratch: Path, prefix: str) -> Path:
        jars = ":".join(map(str, maven.fetch(lock["maven"], scratch).values()))
        javac = self.java.build(lock, scratch, prefix) / "bin/javac"
        run(javac, "-source", "11", "-target", "11", "-classpath", jars, "-d", scratch / "release", _SOURCE)
        return scratch / "release"
