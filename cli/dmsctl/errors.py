"""Errors that are shown to the operator as they are, with no traceback."""


class Failure(Exception):
    """The input was fine, but the work could not be done."""

    exit_code = 1


class BadInput(Failure):
    """The operator has to change something first."""

    exit_code = 2


class NotBuilt(Failure):
    def __init__(self, verb: str, handle: str) -> None:
        super().__init__(f"There is nothing to {verb} yet.\n  Build it with: dmsctl apply -e {handle}")
