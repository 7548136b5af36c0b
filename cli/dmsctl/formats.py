"""Serializers for configuration files. Each keeps any value a value."""

import base64
import hashlib
import hmac
import re
from collections.abc import Mapping
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

HEADER = "Written by dmsctl. Edits here are undone by the next apply."


def plain(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def hadoop_xml(settings: Mapping[str, Any]) -> str:
    root = Element("configuration")
    for name, value in sorted(settings.items()):
        entry = SubElement(root, "property")
        SubElement(entry, "name").text = name
        SubElement(entry, "value").text = plain(value)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<!-- {HEADER} -->\n{tostring(root, "unicode")}\n'


def ckan_ini(sections: Mapping[str, Mapping[str, Any]]) -> str:
    lines = [f"# {HEADER}", "[DEFAULT]", "dms.empty ="]
    for section, settings in sections.items():
        lines += [
            "",
            f"[{section}]",
            *(f"{key} = {_ckan_value(plain(value))}" for key, value in settings.items()),
        ]
    return "\n".join(lines) + "\n"


def _ckan_value(text: str) -> str:
    # The parser strips each line and drops those that look like comments. An empty variable shields them.
    # CKAN also searches the raw text for %(here)s.
    empty = "%(dms.empty)s"
    text = text.replace("%", "%%").replace("%(here)s", f"%{empty}(here)s")
    lines = text.split("\n")
    shielded = (
        f"{empty}{line}{empty}" if line != line.strip() or (len(lines) > 1 and line[:1] in "#;") else line
        for line in lines
    )
    return "\n    ".join(shielded)


def key_values(settings: Mapping[str, Any], separator: str = " = ") -> str:
    """Write one setting a line, as uWSGI and Redis read them. A list repeats its key."""
    lines = [f"# {HEADER}"]
    for key, value in settings.items():
        lines += (f"{key}{separator}{plain(item)}" for item in _listed(value))
    if any("\n" in line for line in lines):
        raise ValueError("A setting in this file cannot have several lines.")
    return "\n".join(lines) + "\n"


def java_properties(settings: Mapping[str, Any], separator: str = " = ") -> str:
    """Write in ASCII, since readers differ on the encoding. A list repeats its key."""
    escaped = {
        key: [re.sub(r"\\|[^ -~]|\A | \Z", _java_escape, plain(item)) for item in _listed(value)]
        for key, value in settings.items()
    }
    return key_values(escaped, separator)


def _java_escape(match: re.Match[str]) -> str:
    return "\\\\" if match[0] == "\\" else "\\u" + match[0].encode("utf-16-be").hex(":", 2).replace(":", "\\u")


def postgresql_conf(settings: Mapping[str, Any]) -> str:
    escapes = str.maketrans({"'": "''", "\\": "\\\\", "\n": "\\n"})
    return key_values({key: f"'{plain(value).translate(escapes)}'" for key, value in settings.items()})


def unit_file(sections: Mapping[str, Mapping[str, Any]]) -> str:
    """Write a systemd unit. Exec keys take a list of commands, each a list of words."""
    lines = [f"# {HEADER}"]
    for section, settings in sections.items():
        lines.append(f"\n[{section}]")
        for key, value in settings.items():
            if key.startswith("Exec"):
                values = [" ".join(_unit_word(plain(word).replace("$", "$$")) for word in argv) for argv in value]
            elif key == "Environment":
                values = [_unit_word(f"{name}={plain(text)}") for name, text in value.items()]
            else:
                values = [_unit_value(plain(item)) for item in _listed(value)]
            lines += (f"{key}={text}" for text in values)
    return "\n".join(lines) + "\n"


def _unit_value(text: str) -> str:
    if re.search(r"[\r\n]|\\\Z", text):  # these keys know no escapes
        raise ValueError(f"{text!r} would not stay on its line of the unit.")
    return text.replace("%", "%%")


def _unit_word(word: str) -> str:
    word = word.replace("%", "%%")
    if re.fullmatch(r"[\w%$+,./:=@*-]+", word, re.ASCII):
        return word
    return '"' + word.translate(str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"})) + '"'


def _salt(password: str) -> bytes:
    """These passwords are random, so a salt that follows from one is as good, and keeps its hash stable."""
    return hashlib.sha256(f"salt:{password}".encode()).digest()


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def solr_credential(password: str) -> str:
    """Hash a password as Solr's BasicAuthPlugin does."""
    digest = hashlib.sha256(hashlib.sha256(_salt(password) + password.encode()).digest()).digest()
    return f"{_base64(digest)} {_base64(_salt(password))}"


def spring_credential(password: str, login: str) -> str:
    """Hash a password as Ranger and Atlas do."""
    return hashlib.sha256(f"{password}{{{login}}}".encode()).hexdigest()


def ldap_credential(password: str) -> str:
    salt = _salt(password)[:8]
    return "{SSHA}" + _base64(hashlib.sha1(password.encode() + salt).digest() + salt)


def postgresql_credential(password: str) -> str:
    """Return the SCRAM verifier of RFC 5803."""
    salted = hashlib.pbkdf2_hmac("sha256", password.encode(), _salt(password), 4096)
    client, server = (hmac.digest(salted, role, "sha256") for role in (b"Client Key", b"Server Key"))
    return f"SCRAM-SHA-256$4096:{_base64(_salt(password))}${_base64(hashlib.sha256(client).digest())}:{_base64(server)}"


def krb5_conf(realm: str, domain: str, kdc: str) -> str:
    return f"""\
# {HEADER}
[libdefaults]
    default_realm = {realm}
    # Names are taken as they are given, so nothing depends on DNS or reverse DNS.
    dns_lookup_kdc = false
    dns_canonicalize_hostname = false
    rdns = false
    udp_preference_limit = 1

[realms]
    {realm} = {{
        kdc = {kdc}
        kpasswd_server = {kdc}
    }}

[domain_realm]
    .{domain} = {realm}
"""
