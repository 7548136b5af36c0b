"""Only the manual of the action of this name, which runs on the controller."""

DOCUMENTATION = """
module: download
short_description: Fetch the archives that the environment has not used before
description: They go into the controller's cache.
"""
