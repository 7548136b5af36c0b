"""Files from Maven Central, through mvn and its mirror settings."""

import os
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement

from cryptography import x509
from cryptography.hazmat.primitives.serialization import BestAvailableEncryption, pkcs12

from dmsctl.artifacts.recipe import sha256_of
from dmsctl.errors import Failure
from dmsctl.process import run
from dmsctl.services import STORE_PASSWORD
from dmsctl.site_network import HAS_AUTHORITIES

_PLUGIN = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1"
_FIELDS = ("groupId", "artifactId", "version", "classifier", "type", "scope")


def resolve(roots: Iterable[str], scratch: Path, managed_by: str | None = None) -> dict[str, str]:
    """Return the hash of each jar that `roots` need at run time, by GROUP:ARTIFACT:VERSION[:CLASSIFIER].

    `managed_by` is a pom whose versions and scopes hold for them.
    """
    project = _project()
    if managed_by:
        managed = SubElement(SubElement(project, "dependencyManagement"), "dependencies")
        _add_all(managed, "dependency", [f"{managed_by}::pom:import"])
    _add_all(SubElement(project, "dependencies"), "dependency", roots)
    _mvn(project, scratch, "list", "-DincludeScope=runtime", "-DoutputFile=resolved")
    names = []
    for line in (scratch / "resolved").read_text().splitlines():
        if ":jar:" in line:
            group, artifact, _, *classifier, version, _ = line.split()[0].split(":")
            names.append(":".join((group, artifact, version, *classifier)))
    return hashes(sorted(names), scratch)


def hashes(names: Iterable[str], scratch: Path) -> dict[str, str]:
    """A file that is not a jar is named GROUP:ARTIFACT:VERSION::TYPE."""
    return {name: sha256_of(file) for name, file in _download(names, scratch).items()}


def fetch(locked: Mapping[str, str], scratch: Path) -> dict[str, Path]:
    jars = _download(locked, scratch)
    for name, jar in jars.items():
        if sha256_of(jar) != locked[name]:
            raise Failure(f"{name} does not have its locked hash.\n  Check the mirror, and Maven's local repository.")
    return jars


def _download(names: Iterable[str], scratch: Path) -> dict[str, Path]:
    # Copying named files reads no upstream pom, so the repositories that those list are never asked.
    project = _project()
    plugin = SubElement(SubElement(SubElement(project, "build"), "plugins"), "plugin")
    _fill(plugin, _PLUGIN)
    _add_all(SubElement(SubElement(plugin, "configuration"), "artifactItems"), "artifactItem", names)
    _mvn(project, scratch, "copy", "-DoutputDirectory=jars")
    return {name: scratch / "jars" / _file_name(name) for name in names}


def _file_name(name: str) -> str:
    stem, _, extension = name.partition("::")
    return f"{'-'.join(stem.split(':')[1:])}.{extension or 'jar'}"


def _project() -> Element:
    project = Element("project")
    SubElement(project, "modelVersion").text = "4.0.0"
    _fill(project, "dmsctl:release:1")
    return project


def _fill(element: Element, name: str) -> None:
    for field, value in zip(_FIELDS, name.split(":"), strict=False):
        SubElement(element, field).text = value


def _add_all(parent: Element, tag: str, names: Iterable[str]) -> None:
    for name in names:
        _fill(SubElement(parent, tag), name)


def _mvn(project: Element, scratch: Path, goal: str, *options: str) -> None:
    ElementTree(project).write(scratch / "pom.xml")
    run("mvn", "--batch-mode", "--quiet", f"{_PLUGIN}:{goal}", *options, cwd=scratch, env=_trust(scratch))


def _trust(scratch: Path) -> dict[str, str]:
    """Java reads no file of PEM certificates."""
    if not os.environ.get(HAS_AUTHORITIES):
        return {}
    with warnings.catch_warnings(action="ignore"):  # about the serial numbers of some public authorities
        trusted = x509.load_pem_x509_certificates(Path(os.environ["SSL_CERT_FILE"]).read_bytes())
    entries = [pkcs12.PKCS12Certificate(found, str(number).encode()) for number, found in enumerate(trusted)]
    (scratch / "trust.p12").write_bytes(
        pkcs12.serialize_java_truststore(entries, BestAvailableEncryption(STORE_PASSWORD.encode()))
    )
    options = f"-Djavax.net.ssl.trustStore=trust.p12 -Djavax.net.ssl.trustStorePassword={STORE_PASSWORD}"
    return {"MAVEN_OPTS": f"{os.environ.get('MAVEN_OPTS', '')} {options}"}
