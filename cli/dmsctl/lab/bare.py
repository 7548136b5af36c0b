"""A throw-away lab of one bare host: a fresh image to ask, whether or not the environment's own lab exists."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock

from dmsctl.atomic import write_atomically
from dmsctl.environment import Environment
from dmsctl.lab import lifecycle
from dmsctl.model.load import OVERRIDES
from dmsctl.process import with_variable


@contextmanager
def bare_lab(owner: Environment) -> Iterator[Environment]:
    content = f"domain: bare.test\nlab: {{image: {owner.platform.lab.image}}}\nhosts: {{bare: {{}}}}\n"
    owner.scratch.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(owner.scratch / "bare.lock"), with_variable(OVERRIDES, ""):  # those are for the owner's file
        remove_bare_lab(owner)
        write_atomically((bare := _bare_of(owner)).file, content.encode())
        try:
            lifecycle.converge(bare, check=False)
            yield bare
        finally:
            remove_bare_lab(owner)


def remove_bare_lab(owner: Environment) -> None:
    """It is always in the same place, so that the one of a killed run is found."""
    lifecycle.destroy(_bare_of(owner), check=False)


def _bare_of(owner: Environment) -> Environment:
    return Environment(owner.scratch / "bare")
