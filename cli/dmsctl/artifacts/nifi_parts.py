"""The lab's NiFi, put together from the files that Maven Central has of it, with a Java of its own."""

import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dmsctl.artifacts import maven
from dmsctl.artifacts.jvm import FromConda
from dmsctl.artifacts.recipe import Lock, Recipe
from dmsctl.model.sections.components import LAB_NIFI

_GROUP = "org.apache.nifi"
_JARS = "framework-api nar-utils properties property-utils python-framework-api runtime server-api stateless-api"
_NARS = "framework jetty provenance-repository server ssl-context-service standard-services-api standard-shared"
_LIBRARY = (
    f"{_GROUP}:nifi-api:2.0.0",
    *(f"{_GROUP}:nifi-{name}:{LAB_NIFI}" for name in _JARS.split()),
    *(f"{_GROUP}:nifi-{name}-nar:{LAB_NIFI}::nar" for name in _NARS.split()),
    *(f"org.slf4j:{name}:2.0.17" for name in ("jcl-over-slf4j", "jul-to-slf4j", "log4j-over-slf4j", "slf4j-api")),
    *(f"ch.qos.logback:logback-{name}:1.5.17" for name in ("classic", "core")),
)
_PACKED_HERE = {
    "nifi-standard-nar": f"{_GROUP}:nifi-standard-processors:{LAB_NIFI}",
    "nifi-update-attribute-nar": f"{_GROUP}:nifi-update-attribute-processor:{LAB_NIFI}",
}
"""NARs of which only the jars can be had. They keep Apache's names, so that a flow runs on either NiFi."""
_PARENT = "nifi-standard-shared-nar"
_SCOPES = f"{_GROUP}:nifi-standard-bundle:{LAB_NIFI}"  # it says which jars the parent provides


@dataclass
class NifiFromParts(Recipe):
    java: FromConda
    name = "nifi"
    version = LAB_NIFI

    def request(self) -> Any:
        return [self.java.version, _LIBRARY, _PACKED_HERE]

    def ingredients(self) -> Any:
        return [_PARENT, self.java.ingredients()]

    def resolve(self, scratch: Path, shipped: Lock) -> Lock:
        nars = {nar: maven.resolve([jar], scratch, managed_by=_SCOPES) for nar, jar in _PACKED_HERE.items()}
        return {**self.java.resolve(scratch, shipped), "maven": maven.hashes(_LIBRARY, scratch), "nars": nars}

    def build(self, lock: Lock, scratch: Path, prefix: str) -> Path:
        (library := scratch / "release/lib").mkdir(parents=True)
        packed = {name: digest for jars in lock["nars"].values() for name, digest in jars.items()}
        files = maven.fetch({**lock["maven"], **packed}, scratch)
        for nar, jars in lock["nars"].items():
            _pack(library / f"{nar}-{self.version}.nar", nar, (files[name] for name in jars))
        for name in lock["maven"]:
            files[name].rename(library / files[name].name)
        self.java.build(lock, scratch, prefix).rename(library.parent / "java")
        return library.parent


def _pack(file: Path, name: str, jars: Iterable[Path]) -> None:
    manifest = {"Manifest-Version": "1.0"}
    for key, nar in (("Nar", name), ("Nar-Dependency", _PARENT)):
        manifest |= {f"{key}-Group": _GROUP, f"{key}-Id": nar, f"{key}-Version": LAB_NIFI}
    with zipfile.ZipFile(file, "w") as archive:
        archive.mkdir("META-INF")  # NiFi makes no folder that has no entry
        archive.writestr("META-INF/MANIFEST.MF", "".join(f"{key}: {value}\n" for key, value in manifest.items()))
        archive.mkdir("META-INF/bundled-dependencies")
        for jar in jars:
            archive.write(jar, f"META-INF/bundled-dependencies/{jar.name}")
