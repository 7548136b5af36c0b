"""Keycloak with a Java of its own, built for PostgreSQL here so that a host only has to start it."""

import os
import shutil
from pathlib import Path
from typing import Any

from dmsctl.artifacts.archive import unpack
from dmsctl.artifacts.jvm import WithOwnJava
from dmsctl.artifacts.recipe import Lock, sha256_of
from dmsctl.collection import COLLECTION
from dmsctl.process import run
from dmsctl.services import DATA_ROOT

_BUILD_OPTIONS = ("--db=postgres",)
_SOME_SECOND = 1_700_000_000
_EXTENSION = COLLECTION / "extensions/keycloak"


class KeycloakRecipe(WithOwnJava):
    name = "keycloak"
    coordinates = "org.keycloak:keycloak-quarkus-dist:{}::tar.gz"

    def ingredients(self) -> Any:
        ours = {
            str(file.relative_to(_EXTENSION)): sha256_of(file)
            for file in sorted(_EXTENSION.rglob("*"))
            if file.is_file()
        }
        return [_BUILD_OPTIONS, ours, self.java.ingredients()]

    def build(self, lock: Lock, scratch: Path, prefix: str) -> Path:
        root = unpack(self.distribution(lock, scratch), scratch, self.name, "bin/kc.sh")
        self.java.build(lock, scratch, prefix).rename(root / "java")
        _add_extension(root, scratch / "extension")
        variables = (
            f"JAVA_HOME={root / 'java'}",
            "JAVA_OPTS_APPEND=-XX:TieredStopAtLevel=1",
            "DBUS_SYSTEM_BUS_ADDRESS=unix:path=/nonexistent",  # it would ask this machine's bus for SSSD
        )
        run("env", "-i", "PATH=/usr/bin:/bin", *variables, root / "bin/kc.sh", "build", *_BUILD_OPTIONS, cwd=scratch)
        run("rm", "-rf", root / "data")
        (root / "data").symlink_to(f"{DATA_ROOT}/keycloak")  # it writes under its own folder
        return root


def _add_extension(root: Path, classes: Path) -> None:
    shutil.copytree(_EXTENSION, classes)
    libraries = f"{root}/lib/lib/main/*:{root}/lib/lib/boot/*"
    run(root / "java/bin/javac", "-proc:none", "-classpath", libraries, "-d", classes, *classes.glob("*.java"))
    jar = Path(shutil.make_archive(str(classes), "zip", classes)).rename(root / "providers/dms.jar")
    # Keycloak notes this time when it is built, to the millisecond, and tar keeps only seconds.
    os.utime(jar, (_SOME_SECOND, _SOME_SECOND))
