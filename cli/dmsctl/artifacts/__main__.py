"""Resolve the shipped lock files again, for the default versions."""

from pathlib import Path

from dmsctl.artifacts.apache import FromApache
from dmsctl.artifacts.cache import SHIPPED_LOCKS, Release
from dmsctl.artifacts.catalog import recipes
from dmsctl.artifacts.hue import HueRecipe
from dmsctl.model.schema import Platform
from dmsctl.model.sections.components import LAB_ATLAS, LAB_NIFI

for lock in SHIPPED_LOCKS.glob("*.json"):
    lock.unlink()
platform = Platform.model_validate(
    {"domain": "lab.test", "hosts": {"any": {}}, "atlas": {"version": LAB_ATLAS}, "nifi": {"version": LAB_NIFI}}
)
for recipe in recipes(platform, Path()).values():
    if not isinstance(recipe, FromApache | HueRecipe):  # each environment pins what it is served
        Release(recipe, SHIPPED_LOCKS).pin()
