"""The JSON Schema from which editors complete and check platform.yml. dmsctl itself never reads it."""

from contextlib import suppress
from pathlib import Path

from dmsctl.atomic import write_atomically
lazy from dmsctl.environment import Environment

SHIPPED = Path(__file__).with_name("platform.schema.json")
"""`make reference` writes it."""


def refresh(environment: Environment) -> None:
    """Keep a copy beside a file that asks for one. A path into the installation would hold on one machine alone."""
    if f"$schema={SHIPPED.name}" not in environment.file.read_text(errors="ignore"):
        return
    copy, current = environment.folder / SHIPPED.name, SHIPPED.read_bytes()
    with suppress(OSError):  # a read-only folder does not make an apply a failure
        if not copy.exists() or copy.read_bytes() != current:
            write_atomically(copy, current)
