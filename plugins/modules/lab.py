"""Only the manual of the action of this name, which runs on the controller."""

DOCUMENTATION = """
module: lab
short_description: Boot, prune or remove the environment's lab
description: Starting and removing one need root, or sudo with no password.
options:
  state:
    description: C(cleared) deletes all of this host but its volume.
    choices: [running, pruned, cleared, absent]
    required: true
"""
