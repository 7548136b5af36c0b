"""Java, and the servers that run on it, each in its upstream layout."""

import shutil
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from dmsctl.artifacts import conda, maven
from dmsctl.artifacts.archive import download
from dmsctl.artifacts.recipe import Lock, Recipe
from dmsctl.model.sections.components import Atlas, Keycloak


@dataclass
class FromConda(Recipe):
    """One folder of one package. A headless server needs none of the packages that it depends on."""

    name: str
    version: str
    cache: Path
    package: str
    inside: str
    unused: tuple[str, ...]

    def ingredients(self) -> tuple[str, ...]:
        return self.unused

    def resolve(self, scratch: Path, shipped: Lock) -> Lock:
        packages = conda.resolve([f"{self.package}={self.version}"], self.cache)
        return {"conda": [package for package in packages if conda.name_of(package) == self.package]}

    def build(self, lock: Lock, scratch: Path, prefix: str) -> Path:
        conda.install(lock["conda"], scratch / "conda", prefix, self.cache)
        root = scratch / "conda" / self.inside
        for path in (path for pattern in self.unused for path in root.glob(pattern)):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        return root


@dataclass
class WithOwnJava(Recipe):
    """A server that is one file on Central, and that needs another Java than the rest."""

    coordinates: ClassVar[str]
    settings: Atlas | Keycloak
    folder: Path
    java: FromConda

    def __post_init__(self) -> None:
        self.version = self.settings.version

    def request(self) -> Any:
        return [self.java.version, self.settings.archive and self.settings.archive.sha256]

    def resolve(self, scratch: Path, shipped: Lock) -> Lock:
        wanted = [self.coordinates.format(self.version)]
        source = {"sha256": own.sha256} if (own := self.settings.archive) else {"maven": maven.hashes(wanted, scratch)}
        return {**self.java.resolve(scratch, shipped), **source}

    def distribution(self, lock: Lock, scratch: Path) -> Path:
        own = self.settings.archive
        [file] = [download(own, self.folder, scratch)] if own else maven.fetch(lock["maven"], scratch).values()
        return file


@dataclass
class HadoopFromMaven(Recipe):
    name: str
    version: str

    def request(self) -> list[str]:
        modules = ("hadoop-common:{}", "hadoop-hdfs:{}", "hadoop-hdfs-client:{}", "hadoop-hdfs:{}:tests")
        return [f"org.apache.hadoop:{module.format(self.version)}" for module in modules]

    def resolve(self, scratch: Path, shipped: Lock) -> Lock:
        return {"maven": maven.resolve(self.request(), scratch)}

    def build(self, lock: Lock, scratch: Path, prefix: str) -> Path:
        share = scratch / "release" / "share" / "hadoop"
        for name, jar in maven.fetch(lock["maven"], scratch).items():
            if name.endswith(":tests"):  # the only place where Central has the daemons' web pages
                with zipfile.ZipFile(jar) as tests:
                    tests.extractall(share / "hdfs", [path for path in tests.namelist() if path.startswith("webapps/")])
                continue
            folder = "hdfs" if ":hadoop-hdfs" in name else "common" if ":hadoop-common:" in name else "common/lib"
            (share / folder).mkdir(parents=True, exist_ok=True)
            jar.rename(share / folder / jar.name)
        return scratch / "release"


@dataclass
class HttpfsFromMaven(Recipe):
    """What the gateway needs besides Hadoop's own jars."""

    name: str
    version: str

    def request(self) -> list[str]:
        return [f"org.apache.hadoop:hadoop-hdfs-httpfs:{self.version}", "com.googlecode.json-simple:json-simple:1.1.1"]

    def resolve(self, scratch: Path, shipped: Lock) -> Lock:
        return {"maven": maven.hashes(self.request(), scratch)}

    def build(self, lock: Lock, scratch: Path, prefix: str) -> Path:
        (share := scratch / "release/share/hadoop/hdfs").mkdir(parents=True)
        for jar in maven.fetch(lock["maven"], scratch).values():
            jar.rename(share / jar.name)
        return scratch / "release"
