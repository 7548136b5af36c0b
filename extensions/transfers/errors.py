"""The ways in which a transfer stops. Each has a message for its user, with no credential in it."""


class Failed(Exception):
    """Trying again would not help."""


class Changed(Failed):
    """The file is not what it was when it was listed."""


class Damaged(Failed):
    def __init__(self) -> None:
        super().__init__("The copy does not have the source's checksum.")


class Interrupted(Exception):
    """NiFi tries again."""


class Paused(Exception):
    """Only its user can help it on."""


class LoginRefused(Paused):
    """The same credentials are not tried again, since a cluster may lock the account."""
