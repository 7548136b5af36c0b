"""Only the manual of the action of this name, which runs on the controller."""

DOCUMENTATION = """
module: openstack
short_description: Make, resize, prune or remove the environment's networks, volumes and servers
description: It acts only on what has the environment's mark.
options:
  state:
    description: C(cleared), C(resized) and C(confirmed) are about this host alone.
    choices: [running, addresses, pruned, cleared, resized, confirmed, absent]
    required: true
  may_resize: {description: The hosts whose flavor may change in this run., type: list, elements: str}
  keep_data: {description: Whether C(absent) leaves the data volumes., type: bool}
"""
