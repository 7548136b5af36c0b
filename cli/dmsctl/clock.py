"""Comparing a host's clock with the controller's, and naming a moment."""

from datetime import UTC, datetime

_TOLERANCE = 120  # Kerberos refuses at 300 s between two hosts

CLOCK_ADVICE = "Set the clock that is wrong. On the host, `chronyc sources` shows whether a time server answers."


def clock_problem(host: str, clock: float, asked: float, answered: float) -> str | None:
    """The host read its clock at some moment between `asked` and `answered`."""
    if asked - _TOLERANCE <= clock <= answered + _TOLERANCE:
        return None
    offset = clock - (asked + answered) / 2
    return (
        f"{host}'s clock is {abs(offset):.0f} s {'ahead of' if offset > 0 else 'behind'} this machine's, "
        "and Kerberos and TLS depend on it."
    )


def in_utc(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec="seconds")
