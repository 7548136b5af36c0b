"""Keycloak with a Java of its own, built for PostgreSQL here so that a host only has to start it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dmsctl.artifacts import maven
from dmsctl.artifacts.archive import download, unpack
from dmsctl.artifacts.jvm import FromConda
from dmsctl.artifacts.recipe import Lock, Recipe
from dmsctl.model.schema import Keycloak
from dmsctl.process import run
from dmsctl.services import DATA_ROOT

_BUILD_OPTIONS = ("--db=postgres",)


@dataclass
class KeycloakRecipe(Recipe):
    settings: Keycloak
    folder: Path
    java: FromConda

    def __post_init__(self) -> None:
        self.name, self.version = "keycloak", self.settings.version

    def request(self) -> Any:
        return [self.java.version, self.settings.archive and self.settings.archive.sha256]

    def ingredients(self) -> Any:
        return [_BUILD_OPTIONS, self.java.ingredients()]

    def resolve(self, scratch: Path, shipped: Lock) -> Lock:
        wanted = [f"org.keycloak:keycloak-quarkus-dist:{self.version}::tar.gz"]
        source = {"sha256": own.sha256} if (own := self.settings.archive) else {"maven": maven.hashes(wanted, scratch)}
        return {**self.java.resolve(scratch, shipped), **source}

    def build(self, lock: Lock, scratch: Path, prefix: str) -> Path:
        own = self.settings.archive
        [file] = [download(own, self.folder, scratch)] if own else maven.fetch(lock["maven"], scratch).values()
        root = unpack(file, scratch, self.name, "bin/kc.sh")
        self.java.build(lock, scratch, prefix).rename(root / "java")
        variables = (
            f"JAVA_HOME={root / 'java'}",
            "JAVA_OPTS_APPEND=-XX:TieredStopAtLevel=1",
            "DBUS_SYSTEM_BUS_ADDRESS=unix:path=/nonexistent",  # it would ask this machine's bus for SSSD
        )
        run("env", "-i", "PATH=/usr/bin:/bin", *variables, root / "bin/kc.sh", "build", *_BUILD_OPTIONS, cwd=scratch)
        run("rm", "-rf", root / "data")
        (root / "data").symlink_to(f"{DATA_ROOT}/keycloak")  # it writes under its own folder
        return root
