"""One run at a time changes an environment's cloud. The lock is an empty security group, since anyone can make one."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from openstack.exceptions import ConflictException

from dmsctl.cloud.connection import Cloud
from dmsctl.cloud.stock import KINDS, Stock, survey
from dmsctl.errors import Failure
from dmsctl.holder import Holder

NEEDS = {"security group": 1, "security group rule": 2}

_LEASE = 2 * 3600  # longer than any run, since nothing renews it


def is_lock(key: str) -> bool:
    return key.startswith("lock ")


@contextmanager
def locked(
    cloud: Cloud, stock: Stock, holder: Holder, break_others: bool = False, first: bool = False
) -> Iterator[None]:
    """Take the lock, and look at the cloud again: another run may just have finished, unless this is the `first`."""
    key = f"lock {int(time.time())} {holder.run} {holder.who}"
    ours = None
    with suppress(ConflictException):  # a full quota must not stop the destroy that would free it
        ours = cloud.network.create_security_group(name="dmsctl-lock", description=stock.mark(key)[:255])
    try:
        survey(cloud, stock, () if first else KINDS)
        for other, group in list(stock.ours["security group"].items()):
            if is_lock(other) and group.id != (ours and ours.id):
                _, since, run, who = other.split(" ", 3)
                if not (break_others or time.time() - int(since) > _LEASE or Holder(who, run).has_ended()):
                    raise Failure(
                        f"{who} has been changing this cloud since {time.ctime(int(since))}.\n"
                        f"  Wait for that run. If it has died, delete security group {group.id}, "
                        "or destroy with --break-lock."
                    )
                cloud.network.delete_security_group(group)
        yield
    finally:
        if ours:
            cloud.network.delete_security_group(ours)
