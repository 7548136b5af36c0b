"""The package's serializers and calculations, for roles."""

import base64
from collections.abc import Callable
from typing import Any

from dmsctl import exposure, formats, host_programs, sizing
from dmsctl.secrets import keytab
from dmsctl.secrets.service_keys import ServiceKeys

DOCUMENTATION = """
name: configuration
short_description: Serializers and calculations for the roles
description:
  - C(ckan_ini), C(hadoop_xml), C(java_properties), C(key_values) and C(postgresql_conf) write a file from a mapping,
    and keep any value a value. C(krb5_conf) writes one for a realm.
  - C(ldap_credential), C(postgresql_credential), C(solr_credential) and C(spring_credential) hash a password.
  - C(keytab), C(service_key), C(service_passwords) and C(first_seed) derive Kerberos keys from the seed.
  - C(certificate_files), C(host_program) and C(under) make the C(files) of M(dms.platform.service).
  - C(jvm_options) and C(memory_mb) size a part for its host. C(openings) and C(ports_of) list ports for its firewall.
"""


def _keytab(principals: list[str], realm: str, seed: str) -> str:
    return base64.b64encode(keytab.keytab(ServiceKeys.of(seed), realm, principals)).decode()


def _service_passwords(principals: list[str], seed: str) -> dict[str, str]:
    current = ServiceKeys.of(seed).current
    return {principal: keytab.service_password(current.seed, principal) for principal in principals}


def _service_key(seed: str) -> dict[str, Any]:
    version = ServiceKeys.of(seed).version
    return {"version": version, "type": keytab.key_type(version).name}


def _certificate_files(sites: list[dict[str, Any]], keys: list[str]) -> dict[str, dict[str, Any]]:
    files: dict[str, dict[str, Any]] = {}
    for site, key in zip(sites, keys, strict=True):
        files[f"{site['certificate_stem']}.crt"] = {"content": site["certificate"]}
        files[f"{site['certificate_stem']}.key"] = {"content": f"{key}\n", "secret": True}
    return files


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {
            "certificate_files": _certificate_files,
            "ckan_ini": formats.ckan_ini,
            "hadoop_xml": formats.hadoop_xml,
            "first_seed": lambda seed: ServiceKeys.of(seed).first_seed,
            "host_program": host_programs.files_of,
            "java_properties": formats.java_properties,
            "jvm_options": sizing.jvm_options,
            "key_values": formats.key_values,
            "keytab": _keytab,
            "krb5_conf": formats.krb5_conf,
            "ldap_credential": formats.ldap_credential,
            "memory_mb": sizing.memory_mb,
            "openings": exposure.openings,
            "ports_of": exposure.ports_of,
            "postgresql_conf": formats.postgresql_conf,
            "postgresql_credential": formats.postgresql_credential,
            "service_key": _service_key,
            "service_passwords": _service_passwords,
            "solr_credential": formats.solr_credential,
            "spring_credential": formats.spring_credential,
            "under": lambda files, folder: {f"{folder}/{name}": spec for name, spec in files.items()},
        }
