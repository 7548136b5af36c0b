"""Where each component comes from."""

import os
from functools import partial
from pathlib import Path

from platformdirs import user_cache_path

from dmsctl.artifacts.archive import FromArchive
from dmsctl.artifacts.atlas import AtlasRecipe
from dmsctl.artifacts.ckan import CkanRecipe
from dmsctl.artifacts.hue import HueRecipe
from dmsctl.artifacts.inotify import InotifyRecipe
from dmsctl.artifacts.jvm import FromConda, HadoopFromMaven, HttpfsFromMaven
from dmsctl.artifacts.keycloak import KeycloakRecipe
from dmsctl.artifacts.nifi import NifiFromApache
from dmsctl.artifacts.nifi_parts import NifiFromParts
from dmsctl.artifacts.ranger import RangerAdmin, RangerPlugin
from dmsctl.artifacts.recipe import Recipe
from dmsctl.artifacts.transfers import TransfersRecipe
from dmsctl.artifacts.vault import vault_recipe
from dmsctl.downloads import SETTINGS, is_assembled
from dmsctl.model.schema import Platform
from dmsctl.model.sections.components import Java


def cache_folder() -> Path:
    return Path(os.environ.get("DMSCTL_CACHE") or user_cache_path("dmsctl")).absolute()


def recipes(platform: Platform, folder: Path) -> dict[str, Recipe]:
    cache = cache_folder()
    java_extras = ("jmods", "include", "man", "lib/src.zip", "lib/ct.sym")
    java = partial(FromConda, "java", cache=cache, package="openjdk", inside="lib/jvm", unused=java_extras)
    solr_extras = ("modules", "cross-dc-manager", "docs", "example")
    nifi, nifi_java = platform.nifi, java(platform.nifi.java_version)
    found: dict[str, Recipe] = {
        "java": java(platform.java.version),
        "solr": FromConda("solr", platform.solr.version, cache, "apache-solr", "libexec/apache-solr", solr_extras),
        "hadoop": HadoopFromMaven("hadoop", platform.hdfs.version),
        "inotify": InotifyRecipe(java(Java().version)),
        "ckan": CkanRecipe(platform.ckan, folder, cache),
        "atlas": AtlasRecipe(platform.atlas, folder, java(platform.atlas.java_version)),
        "httpfs": HttpfsFromMaven("httpfs", platform.gateway.version),
        "keycloak": KeycloakRecipe(platform.keycloak, folder, java(platform.keycloak.java_version)),
        "nifi": NifiFromParts(nifi_java)
        if is_assembled(nifi)
        else NifiFromApache("nifi", nifi.version, nifi.archive, folder, cache, nifi_java),
        "transfers": TransfersRecipe(cache),
        "hue": HueRecipe(platform.hue, folder),
        "vault": vault_recipe(platform.vault, folder, cache),
        "restic": FromConda("restic", platform.restic.version, cache, "restic", "bin", ()),
        "oauth2-proxy": FromConda("oauth2-proxy", platform.monitoring.version, cache, "oauth2-proxy", "bin", ()),
        "ranger": RangerAdmin("ranger", platform.ranger.version, platform.ranger.archive, folder, cache),
        "ranger-plugin": RangerPlugin(
            "ranger-plugin", platform.ranger.version, platform.ranger.plugin_archive, folder, cache
        ),
    }
    for name, landmark in (
        ("java", "bin/java"),
        ("solr", "server/start.jar"),
        ("restic", "restic"),
        ("oauth2-proxy", "oauth2-proxy"),
        ("hadoop", "share/hadoop/hdfs"),
        ("httpfs", "share/hadoop/hdfs"),
    ):
        if archive := (section := getattr(platform, SETTINGS[name][0])).archive:
            found[name] = FromArchive(name, section.version, archive, folder, landmark)
    return found
