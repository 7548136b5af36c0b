"""What ends a command, with a message and an exit code."""


class Failure(Exception):
    exit_code = 1


class BadInput(Failure):
    exit_code = 2


class Unreachable(Failure):
    """It may pass."""
