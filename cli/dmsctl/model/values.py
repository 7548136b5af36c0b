"""The kinds of value in an environment file, each parsed from the text that was typed."""

import base64
import ipaddress
import re
from collections.abc import Callable, Collection
from decimal import Decimal
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from dmsctl.model.kind import SCALAR, Kind, in_any_case, text_like
from dmsctl.model.problems import Refused, nearest, suggest

MB, GB = 1 << 20, 1 << 30

_UNITS = {"": 1, "k": 1 << 10, "m": MB, "g": GB, "t": 1 << 40, "p": 1 << 50}
_SIZE = rf"\s*([0-9]{{1,20}}(?:\.[0-9]{{1,20}})?)\s*(?:([KMGTPkmgtp])(?:[Ii]?[Bb])?|{in_any_case('b', 'bytes')})\s*"
_SIZE_ADVICE = "Write a number and a unit, such as 500 MB or 1.5 TB."
_YES, _NO = ("true", "yes", "on"), ("false", "no", "off")
MINUTE, HOUR, DAY = 60, 3600, 86400
_PERIODS = {"min": MINUTE, "minute": MINUTE, "h": HOUR, "hour": HOUR, "d": DAY, "day": DAY, "week": 7 * DAY}
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")
_LABEL = r"[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?"


def parse_text(value: Any) -> str:
    if value is None:
        raise Refused("has no value", "Give it one, or take the key out. Text that starts with # needs quotes.")
    if not isinstance(value, str):
        raise Refused("must be one value", "Put quotes around text that starts with a bracket or a brace.")
    if control := _CONTROL.search(value):
        raise Refused(f"holds the control character U+{ord(control[0]):04X}", "Take it out.")
    return value


def parse_size(value: Any) -> int:
    text = parse_text(value).strip()
    if not (match := re.fullmatch(_SIZE, text)):
        raise Refused(f"is {text!r}, which is not a size", _SIZE_ADVICE)
    number, unit = match.groups("")
    if re.fullmatch(r"[1-9][0-9]{0,2}\.[0-9]{3}", number):
        advice = "Leave out a thousands separator, or give two decimals or four."
        raise Refused(f"is {text!r}, where the point may separate thousands or decimals", advice)
    return int(Decimal(number) * _UNITS[unit.lower()])


def format_size(size: int) -> str:
    unit, factor = next((u, f) for u, f in reversed(_UNITS.items()) if size >= f or f == 1)
    return f"{round(size / factor, 2):g} {unit.upper()}B"


def size_between(least: int, most: int) -> Kind:
    span = f"{format_size(least)} to {format_size(most)}"

    def parse(value: Any) -> int:
        if not least <= (size := parse_size(value)) <= most:
            raise Refused(f"is {value}", f"Give a size from {span}.")
        if size % MB:  # CKAN, nginx and the JVM all count whole MB
            whole = size // MB
            raise Refused(f"is {value}, which is not a whole number of MB", f"Write {whole} MB or {whole + 1} MB.")
        return size

    return Kind(span, parse, text_like(_SIZE, _SIZE_ADVICE, "string"), format_size)


def _format_period(seconds: int) -> str:
    units = {"day": DAY, "hour": HOUR, "minute": MINUTE, "second": 1}
    number, unit = next((seconds // length, unit) for unit, length in units.items() if seconds % length == 0)
    return f"{number} {unit}{'s' * (number > 1)}"


def _period_in(units: dict[str, int], name: str, named: str) -> Kind:
    pattern = rf"\s*([1-9][0-9]{{0,3}})?\s*({in_any_case(*units)})[Ss]?\s*"
    advice = f"Write a whole number and {named}, hours, days or weeks, such as 12 hours."

    def parse(value: Any) -> int:
        text = parse_text(value).strip()
        if not (match := re.fullmatch(pattern, text.lower())):
            raise Refused(f"is {text!r}, which is not a length of time", advice)
        return int(match[1] or 1) * units[match[2]]

    return Kind(name, parse, text_like(pattern, advice, "string"), _format_period)


def number_between(least: int, most: int) -> Kind:
    pattern, advice = r"\s*(0|[1-9][0-9]{0,8})\s*", f"Give a whole number from {least} to {most}."

    def parse(value: Any) -> int:
        text = parse_text(value).strip()
        if not re.fullmatch(pattern, text) or not least <= int(text) <= most:
            raise Refused(f"is {text!r}", advice)
        return int(text)

    typed = text_like(pattern, advice, ["integer", "string"]) | {"minimum": least, "maximum": most}
    return Kind(f"{least} to {most}", parse, typed)


def _parse_flag(value: Any) -> bool:
    word = parse_text(value).strip().lower()
    if word not in _YES + _NO:
        raise Refused(f"is {value!r}", "Write true or false.")
    return word in _YES


def one_of(choices: Collection[str], what: str) -> Kind:
    def parse(value: Any) -> str:
        if (word := parse_text(value)) not in choices:
            raise Refused(f"has the unknown {what} {word!r}", suggest(word, choices), nearest(word, choices))
        return word

    return Kind(", ".join(f"`{choice}`" for choice in choices), parse, {"enum": list(choices)})


def matching(pattern: str, what: str, advice: str) -> Kind:
    def parse(value: Any) -> str:
        if not re.fullmatch(pattern, text := parse_text(value)):
            raise Refused(f"has {text!r}, which is not {what}", advice)
        return text

    return Kind(_without_article(what), parse, text_like(pattern, advice))


def parsed_by(parser: Callable[[str], object], what: str, advice: str) -> Kind:
    def parse(value: Any) -> str:
        text = parse_text(value)
        try:
            return str(parser(text))
        except ValueError:
            raise Refused(f"has {text!r}, which is not {what}", advice) from None

    return Kind(_without_article(what), parse, {"type": "string"})


def _without_article(what: str) -> str:
    return re.sub("^(usable as )?an? ", "", what)


def _one_line(text: str) -> str:
    if "\n" in text.rstrip("\n"):
        raise Refused("has several lines", "Write it on one line.")
    return text.rstrip("\n")


def _as_list(value: Any) -> Any:
    return [] if value is None else [value] if isinstance(value, str) else value


Listed = BeforeValidator(_as_list)
"""One value stands for a list of one."""
MayBeEmpty = BeforeValidator(lambda value: {} if value is None else value)

Text = Annotated[str, Kind("text", parse_text, {"type": SCALAR})]
Line = Annotated[Text, AfterValidator(_one_line)]
Lines = Annotated[list[Line], Listed]
_FLAG = text_like(rf"\s*({in_any_case(*_YES, *_NO)})\s*", "Write true or false.", ["boolean", "string"])
Flag = Annotated[bool, Kind("flag", _parse_flag, _FLAG)]
Period = Annotated[int, _period_in(_PERIODS, "time", "minutes")]
"""In seconds."""
ShortPeriod = Annotated[int, _period_in({**_PERIODS, "s": 1, "sec": 1, "second": 1}, "short time", "seconds, minutes")]
Port = Annotated[int, number_between(1, 65535)]
Replication = Annotated[int, number_between(1, 512)]
Storage = Annotated[int, size_between(MB, 1 << 50)]
Quota = Annotated[int, size_between(GB, 1 << 50)]  # HDFS sets a whole block aside for each file being written
HostName = Annotated[
    str,
    matching(
        r"(?!(?:all|localhost|ungrouped)$)[a-z](?:[a-z0-9-]{0,48}[a-z0-9])?",
        "usable as a host name",
        "Use up to 50 lower-case letters, digits and hyphens, starting with a letter; not all or localhost.",
    ),
]
DomainName = Annotated[
    str,
    matching(
        rf"(?=.{{1,190}}$)(?!(?:.*\.)?(?:localhost|[0-9]+)$){_LABEL}(?:\.{_LABEL})*",
        "usable as a domain name",
        "Write it like dms.example.org: lower case, with no https:// and not under localhost.",
    ),
]
Address = Annotated[str, parsed_by(ipaddress.IPv4Address, "an IPv4 address", "Write it like 192.0.2.10.")]
Network = Annotated[str, parsed_by(ipaddress.ip_network, "a network", "Write it like 192.0.2.0/24.")]
Version = Annotated[str, matching(r"[0-9]+(\.[0-9]+){1,3}", "a version", "Write it like 3.4.3.")]
SECRET_NAME = r"[A-Za-z0-9][A-Za-z0-9._-]*(/[A-Za-z0-9][A-Za-z0-9._-]*)*"


def _public_key(text: str) -> str:
    kind, body, *_ = words = text.split()
    if not base64.b64decode(body, validate=True)[4:].startswith(kind.encode()):  # a key begins with its own kind
        raise ValueError
    return " ".join(words)


def parse_public_key(value: Any) -> str:
    try:
        return _public_key(parse_text(value))
    except ValueError:  # the text is not quoted, since it may be the private key
        raise Refused("has something that is not an SSH public key", "Paste the line from the .pub file.") from None


def _parse_public_keys(value: Any) -> Any:
    return list(value.values()) if isinstance(value, dict) else _as_list(value)


_STRING = {"type": "string"}
_STRINGS = {"type": ["array", "object", "string", "null"], "items": _STRING, "additionalProperties": _STRING}
PublicKeys = Annotated[
    list[Annotated[str, BeforeValidator(parse_public_key)]], Kind("[SSH public key]", _parse_public_keys, _STRINGS)
]
"""A list, or keys by their owners' names."""
Networks = Annotated[list[Network], Listed]
Email = Annotated[
    str, matching(r"(?=.{1,254}$)[^@\s]+@[^@\s]+\.[^@\s]+", "an e-mail address", "Write it like a@example.org.")
]
UserName = Annotated[str, matching(r"[A-Za-z_][A-Za-z0-9._@-]*", "a user name", "Write it like debian.")]


def _webhook_url(text: str) -> str:
    # The text is not quoted, since it may hold a token.
    if not (match := re.fullmatch(r"https://(?:[A-Za-z0-9.-]+|\[[0-9A-Fa-f:]+\])(?::([0-9]+))?([/?][!-~]*)?", text)):
        advice = (
            "Write it like https://example.org/hook: in ASCII, with no space and no user@. Events hold private names."
        )
        raise Refused("is not an https:// URL", advice)
    if not 0 < int(match[1] or 443) < 1 << 16:
        raise Refused(f"has the port {match[1]}", "Give one from 1 to 65535.")
    return text


WebhookUrl = Annotated[Line, AfterValidator(_webhook_url)]
