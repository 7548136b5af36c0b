"""The hosts that a plan cannot look inside, because the way to them is among what `apply` would mend."""

import subprocess
from collections.abc import Collection, Iterable
from functools import partial

from dmsctl.access import Access, access_to
from dmsctl.cloud.connection import in_parallel
from dmsctl.cloud.steps import SHARED, Step
from dmsctl.environment import Environment


def concerned_by(steps: Iterable[Step], environment: Environment) -> set[str]:
    """Return the hosts that may answer only after these steps. A public one can be the way to all the others."""
    hosts, named = environment.topology.hosts, {step.host for step in steps if step.gives_access}
    return set(hosts) if any(name == SHARED or hosts[name].entry.public for name in named) else named


def cut_off(environment: Environment, suspects: Collection[str], down: Collection[str]) -> set[str]:
    """A rule that is yet to be opened may be the operator's own or a colleague's, so only trying tells."""
    if not suspects:
        return set()
    access, settings, silent = access_to(environment), environment.platform.openstack, set(down)
    direct = [name for name in suspects if not access.hosts[name].jump_host]
    if not (settings.network or settings.router):  # nothing but a floating IP leads into a network of ours
        silent |= {name for name in direct if not access.hosts[name].public_address}
    for group in (direct, [name for name in suspects if access.hosts[name].jump_host]):
        silent |= {name for name in group if access.hosts[name].jump_host in silent}
        tried = [name for name in group if name not in silent]
        answers = in_parallel(*(partial(_answers, access, name) for name in tried))
        silent |= {name for name, answered in zip(tried, answers, strict=True) if not answered}
    return silent.intersection(suspects)


def _answers(access: Access, host: str) -> bool:
    command = access.root_command(host, "true")
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).returncode == 0
