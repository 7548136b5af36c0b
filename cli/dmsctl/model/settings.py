"""Upstream's own keys, which pass through to ckan.ini and Hadoop's site files."""

import re
from fnmatch import fnmatchcase
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel

from dmsctl.model.kind import SCALAR, Kind, text_like
from dmsctl.model.problems import Refused
from dmsctl.model.values import SECRET_NAME, MayBeEmpty, matching, parse_text

_SECRET_ADVICE = "Write it like smtp/password."
_FIXED = "The platform depends on its value; take the line out."

_CKAN_MANAGED = {
    "ckan.site_title": "Set ckan.title.",
    "ckan.site_url": "Set ckan.hostname.",
    "ckan.max_resource_size": "Set ckan.max_upload, which sets nginx's limit too.",
    "ckan.plugins": "List further plugins under ckan.plugins, beside ckan.settings.",
    "scheming.*_schemas": "List the files under ckan.schemas.",
    **dict.fromkeys(
        (
            *("use", "here", "debug", "dms.*", "SECRET_KEY", "api_token.jwt.*", "sqlalchemy.url", "solr_url"),
            *("solr_user", "solr_password", "ckan.redis.url", "ckan.storage_path", "ckan.root_path"),
            *("ckan.site_id", "ckan.datastore.*_url", "ckan.files.storage.*", "ckanext.xloader.api_token"),
            *("ckanext.xloader.jobs_db.uri", "ckanext.xloader.site_url", "ckanext.xloader.ssl_verify"),
        ),
        _FIXED,
    ),
}

_HADOOP_MANAGED = {
    "dfs.replication": "Set hdfs.replication.",
    **dict.fromkeys(
        (
            *("fs.defaultFS", "fs.default.name", "hadoop.security.auth*", "hadoop.rpc.protection"),
            *("hadoop.http.filter.initializers", "hadoop.http.authentication.*", "dfs.http.policy"),
            *("dfs.data.transfer.protection", "dfs.encrypt.data.transfer", "dfs.block.access.token.enable"),
            *(
                "dfs.permissions",
                "dfs.permissions.enabled",
                "dfs.*.keytab*",
                "dfs.*.principal",
                "dfs.*address",
            ),
            *(
                "dfs.*name.dir",
                "dfs.*data.dir",
                "*.checkpoint.dir",
                "dfs.*edits.dir",
                "dfs.datanode.hostname",
            ),
            *("dfs.hosts.exclude", "dfs.nameservices", "dfs.ha.namenodes.*", "ha.zookeeper.quorum", "ha.zookeeper.acl"),
        ),
        _FIXED,
    ),
}

_LOOKS_SECRET = re.compile(r"(password|secret|token|(private|secret|api|access)[._]?key)$", re.I)


class SecretReference(BaseModel, frozen=True, defer_build=True):
    secret: str


def is_confidential(key: str) -> bool:
    return bool(_LOOKS_SECRET.search(key))


def _not_among(managed: dict[str, str]) -> AfterValidator:
    def check(key: str) -> str:
        for pattern, advice in managed.items():
            if fnmatchcase(key, pattern):
                raise Refused("is set by the platform", advice)
        return key

    return AfterValidator(check)


def _refuse_confidential(key: str) -> str:
    if is_confidential(key):
        advice = "Every signed-in user can read Hadoop's site files; use a Hadoop credential provider."
        raise Refused("looks like a secret", advice)
    return key


def _parse_value(value: Any) -> str:
    if isinstance(value, dict):
        raise Refused("has keys under it", "Write the whole key on one line, like a.b.c: value.")
    if isinstance(value, list):
        raise Refused("is a list", "Write it as one text, the way the service's own file has it.")
    if value is None:
        raise Refused("has no value", 'Write "" for an empty one. Text that starts with # needs quotes.')
    return parse_text(value)


def _parse_value_or_secret(value: Any) -> str | SecretReference:
    if isinstance(value, dict) and list(value) == ["secret"]:
        if not re.fullmatch(SECRET_NAME, name := parse_text(value["secret"])):
            raise Refused(f"has {name!r}, which is not a secret's name", _SECRET_ADVICE)
        return SecretReference(secret=name)
    return _parse_value(value)


_Key = Annotated[str, matching(r"[A-Za-z][A-Za-z0-9._@/-]*", "a setting's name", "Write it like a.b_c: value.")]
_VALUE_OR_SECRET = {
    "type": [*SCALAR, "object"],
    "properties": {"secret": text_like(SECRET_NAME, _SECRET_ADVICE)},
    "required": ["secret"],
    "additionalProperties": False,
}

CkanSettings = Annotated[
    dict[
        Annotated[_Key, _not_among(_CKAN_MANAGED)],
        Annotated[str | SecretReference, Kind("text", _parse_value_or_secret, _VALUE_OR_SECRET)],
    ],
    MayBeEmpty,
]
HadoopSettings = Annotated[
    dict[
        Annotated[_Key, _not_among(_HADOOP_MANAGED), AfterValidator(_refuse_confidential)],
        Annotated[str, Kind("text", _parse_value, {"type": SCALAR})],
    ],
    MayBeEmpty,
]
