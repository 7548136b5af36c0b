"""Where each component comes from."""

import os
from pathlib import Path

from platformdirs import user_cache_path

from dmsctl.artifacts.archive import FromArchive
from dmsctl.artifacts.ckan import CkanRecipe
from dmsctl.artifacts.jvm import FromConda, HadoopFromMaven
from dmsctl.artifacts.recipe import Recipe
from dmsctl.model.schema import Platform

SECTIONS = {"java": "java", "solr": "solr", "hadoop": "hdfs", "ckan": "ckan"}
"""The section of platform.yml that has each component's `version` and `archive`."""


def cache_folder() -> Path:
    return Path(os.environ.get("DMSCTL_CACHE") or user_cache_path("dmsctl")).absolute()


def recipes(platform: Platform, folder: Path) -> dict[str, Recipe]:
    cache = cache_folder()
    java_extras = ("jmods", "include", "man", "lib/src.zip", "lib/ct.sym")
    solr_extras = ("modules", "cross-dc-manager", "docs", "example")
    found: dict[str, Recipe] = {
        "java": FromConda("java", platform.java.version, cache, "openjdk", "lib/jvm", java_extras),
        "solr": FromConda("solr", platform.solr.version, cache, "apache-solr", "libexec/apache-solr", solr_extras),
        "hadoop": HadoopFromMaven("hadoop", platform.hdfs.version),
        "ckan": CkanRecipe(platform.ckan, folder, cache),
    }
    for name, landmark in (
        ("java", "bin/java"),
        ("solr", "server/start.jar"),
        ("hadoop", "share/hadoop/hdfs"),
    ):
        if archive := (section := getattr(platform, SECTIONS[name])).archive:
            found[name] = FromArchive(name, section.version, archive, folder, landmark)
    return found
