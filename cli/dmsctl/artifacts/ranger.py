"""Ranger's admin server and its HDFS plugin, made ready to run without their set-up scripts."""

from pathlib import Path

from dmsctl.artifacts import maven
from dmsctl.artifacts.apache import FromApache
from dmsctl.artifacts.archive import unpack
from dmsctl.artifacts.recipe import Lock

_DRIVER = {"org.postgresql:postgresql:42.7.8": "2a32a9dcbc42d67a50ad3a0de5efd102c8d2be46720045f2cbd6689f160ab7c7"}
# The plugin counts on finding these among YARN's jars.
_REST_CLIENT = {
    "com.sun.jersey:jersey-client:1.19.4": ("639c825c5db580f8115bf49ffc893093526d2ed1079fbc929b6a5fbd0b2eda40"),
    "com.fasterxml.jackson.jaxrs:jackson-jaxrs-base:2.12.7": (
        "b91cdb52f41485aaf0d3518852bbdfcdb9e7033b12cc412eb7f35bd06c9f33d4"
    ),
    "com.fasterxml.jackson.jaxrs:jackson-jaxrs-json-provider:2.12.7": (
        "ed6a6a17f423f53af100ff3b5be56e096727e9bc86517667f59496583cba85d5"
    ),
    "com.fasterxml.jackson.module:jackson-module-jaxb-annotations:2.12.7": (
        "84686ef549abf053ee3632925b024be3f330bc6f34f7e166f0537799e7f90dbd"
    ),
}
_PLUGIN_JARS = "lib/ranger-hdfs-plugin-impl"
_CLASSES = "ews/webapp/WEB-INF/classes"


class RangerAdmin(FromApache):
    @property
    def path(self) -> str:
        return f"ranger/{self.version}/services/admin/ranger-{self.version}-admin.tar.gz"

    def ingredients(self) -> dict[str, str]:
        return _DRIVER

    def build(self, lock: Lock, scratch: Path, prefix: str) -> Path:
        root = unpack(self.tarball(lock, scratch), scratch, "Ranger admin", f"{_CLASSES}/conf.dist")
        defaults = (root / _CLASSES / "conf.dist").rename(root / _CLASSES / "conf")
        for ours in ("ranger-admin-site.xml", "logback.xml"):  # these would hide the host's
            (defaults / ours).unlink()
        for jar in maven.fetch(_DRIVER, scratch).values():
            jar.rename(root / "ews/lib" / jar.name)
        return root


class RangerPlugin(FromApache):
    @property
    def path(self) -> str:
        return f"ranger/{self.version}/plugins/hdfs/ranger-{self.version}-hdfs-plugin.tar.gz"

    def ingredients(self) -> dict[str, str]:
        return _REST_CLIENT

    def build(self, lock: Lock, scratch: Path, prefix: str) -> Path:
        root = unpack(self.tarball(lock, scratch), scratch, "Ranger HDFS plugin", _PLUGIN_JARS)
        for jar in maven.fetch(_REST_CLIENT, scratch).values():
            jar.rename(root / _PLUGIN_JARS / jar.name)
        return root / "lib"
