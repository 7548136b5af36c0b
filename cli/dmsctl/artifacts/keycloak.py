"""Keycloak with a Java of its own, built for PostgreSQL here so that a host only has to start it."""

from pathlib import Path
from typing import Any

from dmsctl.artifacts.archive import unpack
from dmsctl.artifacts.jvm import WithOwnJava
from dmsctl.artifacts.recipe import Lock
from dmsctl.process import run
from dmsctl.services import DATA_ROOT

_BUILD_OPTIONS = ("--db=postgres",)


class KeycloakRecipe(WithOwnJava):
    name = "keycloak"
    coordinates = "org.keycloak:keycloak-quarkus-dist:{}::tar.gz"

    def ingredients(self) -> Any:
        return [_BUILD_OPTIONS, self.java.ingredients()]

    def build(self, lock: Lock, scratch: Path, prefix: str) -> Path:
        root = unpack(self.distribution(lock, scratch), scratch, self.name, "bin/kc.sh")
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
