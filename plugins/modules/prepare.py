"""Only the manual of the action of this name, which runs on the controller."""

DOCUMENTATION = """
module: prepare
short_description: Compare the hosts' marks with the file, and provide secrets and releases
description: It reads what C(dms.platform.claim) registered as C(dms_found).
options:
  look_only: {description: Only compare., type: bool}
  starts_nothing: {description: The run keeps the versions that the hosts have., type: bool}
"""
