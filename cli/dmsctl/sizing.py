"""How a host's memory is shared between its services."""

from collections.abc import Iterable

from dmsctl.model.values import GB, MB
from dmsctl.services import TABLE

_ALL_SHARES = 0.6  # the rest is for the page cache, CKAN's workers and the JVMs' own overhead
_LARGEST_HEAP = 31 * GB  # beyond this the JVM's pointers double in size
_SMALL_HOST = 3 * GB
_ENCRYPTING = ("datanode", "transfers-hdfs")  # only the full compiler gives them the processor's AES


def memory_mb(part: str, parts: Iterable[str], memory: int) -> int:
    claimed = sum(TABLE[name].memory_share for name in parts)
    share = TABLE[part].memory_share * min(1, _ALL_SHARES / claimed)
    # Coarse steps, so that a kernel update that moves the total a little restarts nothing.
    return max(1, round(min(share * memory, _LARGEST_HEAP) / (128 * MB))) * 128


def jvm_options(part: str, parts: Iterable[str], memory: int) -> list[str]:
    # A small host is a trial: halve the cost of starting, and give up peak speed.
    quick_start = [] if part in _ENCRYPTING else ["-XX:TieredStopAtLevel=1"]
    tuning = ["-XX:+UseSerialGC", *quick_start] if memory < _SMALL_HOST else ["-XX:+UseG1GC"]
    return [f"-Xmx{memory_mb(part, parts, memory)}m", *tuning, "-XX:+ExitOnOutOfMemoryError"]
