import hashlib
import subprocess
import tarfile

import pytest

from dmsctl.artifacts.cache import SHIPPED_LOCKS
from dmsctl.errors import Failure
from dmsctl.lab.apt_proxy import AptProxy
from dmsctl.prepare import releases_of

EVERYTHING = """domain: a.test
atlas: {version: 2.1.0}
nifi: {version: 2.3.0}
hosts:
  one: {services: [ckan, kerberos, namenode, datanode, keycloak, hdfs-gateway, atlas, nifi, vault, monitoring]}
"""


def test_shipped_locks_cover_the_defaults_and_name_no_host(write):
    needed = {release.lock_name for release in releases_of(write(EVERYTHING)).values()}
    assert {file.name for file in SHIPPED_LOCKS.iterdir()} == needed, "run make locks"
    assert not any("://" in (SHIPPED_LOCKS / name).read_text() for name in needed)


@pytest.fixture
def own_java(write, tmp_path):
    def own_java(content="jdk-17/bin/java", sha256=None):
        (tmp_path / content).parent.mkdir(parents=True)
        (tmp_path / content).write_text("ours")
        subprocess.check_call(["tar", "-czf", "java.tgz", "jdk-17"], cwd=tmp_path)
        sha256 = sha256 or hashlib.sha256((tmp_path / "java.tgz").read_bytes()).hexdigest()
        release = releases_of(write(f"{EVERYTHING}java:\n  archive: {{url: ../../java.tgz, sha256: {sha256}}}"))["java"]
        release.pin()
        return release

    return own_java


def test_own_archive_becomes_a_release_and_a_damaged_cache_is_rebuilt(own_java):
    release = own_java()
    release.packed()[0].write_bytes(b"damaged")
    with tarfile.open(release.packed()[0]) as tar:
        assert [member.name for member in tar if member.isfile()] == ["./bin/java"]


def test_archive_with_another_digest_is_refused(own_java):
    with pytest.raises(Failure, match=r"(?s)has the SHA-256 digest.*java\.archive"):
        own_java(sha256="0" * 64).packed()


def test_archive_of_something_else_is_refused(own_java):
    with pytest.raises(Failure, match="it has no bin/java"):
        own_java(content="jdk-17/README").packed()


def test_apt_proxy_allows_only_archive_paths_of_the_image_sources():
    proxy = AptProxy()
    proxy.sources = {"http://mirror.test/debian/"}
    assert proxy.allows("http://mirror.test/debian/pool/main/z/zstd/zstd_1.5%2bdfsg-5_amd64.deb")
    for url in ("http://other.test/debian/pool/a.deb", "http://mirror.test/debian/pool/../../x", "file:///etc/passwd"):
        assert not proxy.allows(url)
